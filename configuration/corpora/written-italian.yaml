title: Model-written Italian comments
credit: Invented and labelled by a language model for this project. No person checked the labels
licence: Apache-2.0
source: this package
preparation: It is bundled.
scope: >-
  Many of its hate and misogyny examples are English, translated or model-written.
  It misses much hate that is implied, or that needs the news of the day to be understood.
file: written-italian.tsv
labels:
  toxicity: {column: toxicity}
  hate: {column: hate}
  misogyny: {column: misogyny}
splits:
  train: {except_every: 8}
  validation: {only_every: 8}
