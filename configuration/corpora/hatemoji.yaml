title: HatemojiBuild
credit: English texts with emoji, written and labelled by the annotators of Kirk et al. (2022)
language: en
licence: CC-BY-4.0
source: https://github.com/HannahKirk/Hatemoji
preparation: Put the train.csv of HatemojiBuild in a folder named hatemoji.
file: hatemoji*/train.csv
rows: 4728
id_column: entry_id
labels:
  hate: {column: label_gold}
downloads:
  - address: https://raw.githubusercontent.com/HannahKirk/Hatemoji/a626f63216158748d072e581efc00267031f4404/HatemojiBuild/train.csv
    sha256: 2255818a5b10153876320068451be582ed876a2eefb22a250bd2f6478d1815e5
    save_as: hatemoji/train.csv
