title: Measuring Hate Speech
credit: English comments labelled by the raters of Kennedy et al. (2020), as sampled by Röttger et al. (2022)
language: en
licence: CC-BY-4.0
source: https://github.com/paul-rottger/efficient-low-resource-hate-detection
preparation: >-
  In a clone, run awk 'FNR > 1 || NR == 1' 0_data/main/1_clean/ken20_en/*.csv > ken20_en.csv
file: ken20_en.csv
labels:
  hate: {column: label}
