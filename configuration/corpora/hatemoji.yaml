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
