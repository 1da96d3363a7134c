title: Dynamically generated hate speech
credit: English texts written and labelled by the annotators of Vidgen et al. (2021)
language: en
# By the author's word, in the repository's first issue.
licence: MIT
source: https://github.com/bvidgen/Dynamically-Generated-Hate-Speech-Dataset
preparation: Save the CSV file of its latest version, as it is, under the name dynabench.csv.
file: dynabench.csv
rows: 41144
labels:
  hate: {column: label, positive: [hate], negative: [nothate]}
splits:
  train: {where: {split: [train, test]}}
  validation: {where: {split: [dev]}}
