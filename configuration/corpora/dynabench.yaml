title: Dynamically generated hate speech
credit: English texts written and labelled by the annotators of Vidgen et al. (2021)
language: en
# By the author's word, in the repository's first issue.
licence: MIT
source: https://github.com/bvidgen/Dynamically-Generated-Hate-Speech-Dataset
preparation: >-
  Save its CSV file as dynabench.csv, with the columns text, label and split. Our copy is the union
  of the samples in https://github.com/paul-rottger/efficient-low-resource-hate-detection, and
  lacks 31 of the 41,144 rows.
file: dynabench.csv
rows: 41113
labels:
  hate: {column: label, positive: [hate], negative: [nothate]}
splits:
  train: {where: {split: [train, test]}}
  validation: {where: {split: [dev]}}
