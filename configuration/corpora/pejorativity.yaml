title: PejorativITy
credit: Italian tweets labelled for misogyny by Muti et al. (2024). The other labels are model-labelled
licence: CC-BY
source: https://github.com/arimuti/PejorativITy
preparation: >-
  Save the tweets of datasets/pejorative as pejorativity.csv, with the columns id, text and
  misogyny. Our copy has 599 of them, about half.
file: pejorativity.csv
rows: 599
line_break: \n
model_labels: model-labels/pejorativity.csv
labels:
  toxicity: {}
  insult: {}
  profanity: {}
  threat: {}
  hate: {}
  misogyny: {column: misogyny}
splits:
  train: {except_every: 5}
  validation: {only_every: 5}
