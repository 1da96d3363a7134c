title: HaSpeeDe 2018, model-labelled
credit: Italian Facebook comments collected by Bosco et al. (2018). A random 700 are model-labelled
licence: CC-BY-NC-SA-4.0
source: https://github.com/msang/haspeede
preparation: Request it from its organisers through the form there, and unpack it.
file: haspeede_FB-train*.tsv
rows: 3000
model_labels: model-labels/haspeede-facebook.csv
labels:
  toxicity: {}
  insult: {}
  profanity: {}
  threat: {}
  hate: {}
  misogyny: {}
splits:
  validation: {}
