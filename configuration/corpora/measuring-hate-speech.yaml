title: Measuring Hate Speech
credit: English comments labelled by the raters of Kennedy et al. (2020), as sampled by Röttger et al. (2022)
language: en
licence: CC-BY-4.0
source: https://github.com/paul-rottger/efficient-low-resource-hate-detection
preparation: >-
  Join the rows of 0_data/main/1_clean/ken20_en into ken20_en.csv, with the columns text and label.
  They are a balanced sample of the Hub dataset ucberkeley-dlab/measuring-hate-speech.
file: ken20_en.csv
rows: 23192
labels:
  hate: {column: label}
