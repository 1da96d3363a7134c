title: Model-written Italian posts and headlines
credit: Invented and labelled by a language model for this project. No person checked the labels
licence: Apache-2.0
source: this package
preparation: It is bundled.
file: written-posts.tsv
labels:
  toxicity: {column: toxicity}
  hate: {column: hate}
  misogyny: {column: misogyny}
splits:
  train: {except_every: 8}
  validation: {only_every: 8}
