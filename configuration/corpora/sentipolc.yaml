title: SENTIPOLC 2016
credit: Italian tweets collected by Barbieri et al. (2016). A random 4,000 are model-labelled
licence: CC-BY-NC-SA-3.0-IT
source: https://github.com/evalita2016/data
preparation: >-
  Take the training file of its sentipolc folder, and number its rows from 1 in the column idtwitter.
file: sentipolc16_officialdistrib_train.csv
rows: 7410
id_column: idtwitter
model_labels: model-labels/sentipolc.csv
labels:
  toxicity: {}
  insult: {}
  profanity: {}
  threat: {}
  hate: {}
  misogyny: {}
splits:
  validation: {}
