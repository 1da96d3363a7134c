title: EDOS
credit: English posts labelled for sexism by the annotators of Kirk et al. (2023)
language: en
licence: CC0-1.0
source: https://github.com/rewire-online/edos
preparation: Take data/edos_labelled_aggregated.csv as it is.
file: edos_labelled_aggregated.csv
rows: 20000
id_column: rewire_id
labels:
  misogyny: {column: label_sexist, positive: [sexist], negative: [not sexist]}
  threat:
    column: label_category
    positive: ["1. threats, plans to harm and incitement"]
    negative: [2. derogation, 3. animosity, 4. prejudiced discussions]
    unknown: [none]
splits:
  train: {where: {split: [train, test]}}
  validation: {where: {split: [dev]}}
