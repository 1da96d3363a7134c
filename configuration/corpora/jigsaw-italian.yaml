title: Jigsaw multilingual, Italian
credit: Talk pages by Wikipedia's editors, labelled by Jigsaw's raters. The labels are CC0. The finer labels are model-labelled
licence: CC-BY-SA-3.0
source: https://www.kaggle.com/c/jigsaw-multilingual-toxic-comment-classification
preparation: Put its validation.csv in a folder named jigsaw.
file: jigsaw*/validation.csv
rows: 8000
model_labels: model-labels/jigsaw-italian.csv
labels:
  toxicity: {column: toxic}
  insult: {column: toxic, negative: [0], unknown: [1]}
  profanity: {column: toxic, negative: [0], unknown: [1]}
  threat: {column: toxic, negative: [0], unknown: [1]}
  hate: {column: toxic, negative: [0], unknown: [1]}
  misogyny: {column: toxic, negative: [0], unknown: [1]}
splits:
  train: {where: {lang: [it]}, except_every: 5}
  validation: {where: {lang: [it]}, only_every: 5}
