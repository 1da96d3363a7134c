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
downloads:
  - address: https://raw.githubusercontent.com/rewire-online/edos/b1f1fbcca9d42de0395432ada8fcfb5c35f68c77/data/edos_labelled_aggregated.csv
    sha256: 607bdbb766e1803a28f0eb8fc21c14b6b9dfa20039f726ba6767438584b47f9b
    save_as: edos/edos_labelled_aggregated.csv
