title: Jigsaw multilingual, Italian
credit: Talk pages by Wikipedia's editors, labelled by Jigsaw's raters. The labels are CC0
licence: CC-BY-SA-3.0
source: https://www.kaggle.com/c/jigsaw-multilingual-toxic-comment-classification
preparation: Put its validation.csv in a folder named jigsaw.
file: jigsaw*/validation.csv
rows: 8000
labels:
  toxicity: {column: toxic}
splits:
  train: {where: {lang: [it]}, except_every: 5}
  validation: {where: {lang: [it]}, only_every: 5}
