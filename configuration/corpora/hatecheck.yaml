title: Multilingual HateCheck, Italian
credit: Test cases written and labelled for Röttger et al. (2022)
licence: CC-BY-4.0
source: https://github.com/rewire-online/multilingual-hatecheck
preparation: Save the Italian cases as hatecheck_italian.csv. Our copy has 1,856 of them, about half.
file: hatecheck*italian*.csv
rows: 1856
id_column: mhc_case_id
labels:
  hate: {column: label_gold, positive: [hateful], negative: [non-hateful]}
# No train split: a model that learnt these cases could not be measured by them.
splits:
  cases: {}
