title: MuLTa-Telegram
credit: Italian Telegram messages labelled by Leonardelli et al.
licence: CC-BY-NC
source: https://github.com/dhfbk/MuLTa-Telegram
preparation: Put train.json and dev.json of data/it_v2 in a folder named multa.
file: multa*/train.json
rows: 1119
labels:
  hate: {column: hate label}
splits:
  train: {}
  dev: {file: multa*/dev.json, rows: 181}
