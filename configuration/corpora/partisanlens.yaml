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
downloads:
  - address: https://raw.githubusercontent.com/MichJoM/PartisanLens/142bc073b51082d513f49c14e36e65a95a24fe3b/data/train.csv
    sha256: f3ab2f80297f821ef1a40452885f171d9f5ca710813c49745e7f6b69eb9f8c32
    save_as: partisanlens/train.csv
  - address: https://raw.githubusercontent.com/MichJoM/PartisanLens/142bc073b51082d513f49c14e36e65a95a24fe3b/data/test.csv
    sha256: 2b54fe8b5964a62461f5265f1def587a7a4242487bb16a4d663e5c1baa7c09c8
    save_as: partisanlens/test.csv
