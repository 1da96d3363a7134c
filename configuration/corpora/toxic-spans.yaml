title: Toxic Spans
credit: English news comments from Civil Comments, labelled by the raters of Pavlopoulos et al. (2021)
language: en
licence: CC0-1.0
source: https://github.com/ipavlopoulos/toxic_spans
preparation: >-
  Put the comments.csv of its data folder in a folder named toxic_spans, and add a column toxicity:
  the share of a comment's raters who marked a span in it.
file: toxic_spans*/comments.csv
rows: 16100
labels:
  # All were first picked as toxic, so a low share says little.
  toxicity: {column: toxicity, positive_from: 0.8, negative_to: 0}
