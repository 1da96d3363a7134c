title: TWITTIRÒ
credit: Ironic Italian tweets collected by Cignarella et al. (2019). The labels are model-labelled
licence: CC-BY-SA-4.0
source: https://github.com/UniversalDependencies/UD_Italian-TWITTIRO
preparation: >-
  Save each sentence's sent_id and text as the columns id and text of tweets.csv, in a folder named
  twittiro. Only the 899 that are not in SENTIPOLC have labels.
file: twittiro*/tweets.csv
model_labels: model-labels/twittiro.csv
labels:
  toxicity: {}
  insult: {}
  profanity: {}
  threat: {}
  hate: {}
  misogyny: {}
