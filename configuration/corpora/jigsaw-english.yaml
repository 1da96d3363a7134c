title: Jigsaw 2018
credit: Talk pages by Wikipedia's editors, labelled by Jigsaw's raters. The labels are CC0
language: en
licence: CC-BY-SA-3.0
source: https://www.kaggle.com/c/jigsaw-toxic-comment-classification-challenge
preparation: >-
  Save rows of its train.csv as train_sample.csv, in a folder named jigsaw. Our sample of 7,289 was
  drawn by others, so yours will differ.
file: jigsaw*/train_sample.csv
rows: 7289
labels:
  toxicity: {column: toxic}
  insult: {column: insult}
  profanity: {column: obscene}
  threat: {column: threat}
