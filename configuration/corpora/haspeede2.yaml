title: HaSpeeDe 2
credit: Italian tweets labelled by Sanguinetti et al. (2020)
licence: CC-BY-NC-SA-4.0
source: https://github.com/msang/haspeede
preparation: Request it from its organisers through the form there, and unpack it.
scope: It learnt hate against immigrants, Muslims and Roma. It was not taught other targets.
hub_dataset: evalitahf/hatespeech_detection
file: haspeede2_dev_taskAB*.tsv
rows: 6839
unnamed_columns: [hs, stereotype]
labels:
  hate: {column: hs}
classes:
  not_hate: {hate: 0}
  hate: {hate: 1}
splits:
  train: {}
  tweets: {file: haspeede2_reference_taskAB-tweets*.tsv, rows: 1263}
  news: {file: haspeede2_reference_taskAB-news*.tsv, rows: 500}
