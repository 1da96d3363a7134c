title: PartisanLens
credit: Italian headlines on immigration, labelled for stance and partisanship by Maggini et al. (2026)
licence: Apache-2.0
source: https://github.com/MichJoM/PartisanLens
preparation: Put train.csv and test.csv of its data folder in a folder named partisanlens.
file: partisanlens*/train.csv
text_column: text
labels:
  # Close to what HaSpeeDe 2 calls hateful: both against immigration and hyperpartisan.
  hate:
    column: stance_gold_label
    positive: [against]
    negative: [neutral, pro]
    only_if: {hyperpartisan_gold_label: [1]}
splits:
  train: {where: {language: [ITA]}}
  validation: {file: partisanlens*/test.csv, where: {language: [ITA]}}
