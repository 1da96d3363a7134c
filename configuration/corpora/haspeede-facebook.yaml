title: HaSpeeDe 2018
credit: Italian Facebook comments labelled by Bosco et al. (2018)
licence: CC-BY-NC-SA-4.0
source: https://github.com/msang/haspeede
preparation: Request it from its organisers through the form there, and unpack it.
file: haspeede_FB-train*.tsv
rows: 3000
unnamed_columns: [hs]
# The comments reuse the tweets' ids.
id_prefix: fb-
labels:
  hate: {column: hs}
classes:
  not_hate: {hate: 0}
  hate: {hate: 1}
