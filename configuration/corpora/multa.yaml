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
downloads:
  - address: https://raw.githubusercontent.com/dhfbk/MuLTa-Telegram/eabc83c70f4137486068b2372c902bcee8f28a74/data/it_v2/train.json
    sha256: c62cacdad5dfe4273f4f6aeb11ffcf3818ae76a4d2bcae00c24dcc9eff02076d
    save_as: multa/train.json
  - address: https://raw.githubusercontent.com/dhfbk/MuLTa-Telegram/eabc83c70f4137486068b2372c902bcee8f28a74/data/it_v2/dev.json
    sha256: 45cf62c7e8ffb638efb44fc31db446a78b4001893cbfa239557dec6679d3aa5f
    save_as: multa/dev.json
