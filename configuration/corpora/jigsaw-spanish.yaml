title: Jigsaw multilingual, Spanish
credit: Talk pages by Wikipedia's editors, labelled by Jigsaw's raters. The labels are CC0
language: es
licence: CC-BY-SA-3.0
source: https://www.kaggle.com/c/jigsaw-multilingual-toxic-comment-classification
preparation: Put its validation.csv in a folder named jigsaw.
file: jigsaw*/validation.csv
rows: 8000
labels:
  toxicity: {column: toxic}
splits:
  train: {where: {lang: [es]}}
