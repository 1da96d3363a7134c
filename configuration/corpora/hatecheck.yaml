title: Multilingual HateCheck, Italian
credit: Test cases written and labelled for Röttger et al. (2022)
licence: CC-BY-4.0
source: https://github.com/rewire-online/multilingual-hatecheck
preparation: Take hatecheck_cases_final_italian.csv, from its folder of final cases, as it is.
file: hatecheck*italian*.csv
id_column: mhc_case_id
labels:
  hate: {column: label_gold, positive: [hateful], negative: [non-hateful]}
# No train split: a model that learnt these cases could not be measured by them.
splits:
  cases: {}
downloads:
  - address: https://raw.githubusercontent.com/rewire-online/multilingual-hatecheck/a03f2caf2023a402d85064bda243e46d280408f0/MHC%20Final%20Cases/hatecheck_cases_final_italian.csv
    sha256: 5339cd1e0d6e338c7ae9b831e74d653d6216a25120214d92b5d98d25a1c20674
    save_as: hatecheck/hatecheck_cases_final_italian.csv
