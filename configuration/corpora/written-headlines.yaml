title: Model-written Italian headlines
credit: Invented and labelled by a language model for this project. No person checked the labels
licence: Apache-2.0
source: this package
preparation: It is bundled.
file: written-headlines.tsv
labels:
  # A headline is hateful if it blames or mocks immigrants, Muslims or Roma as a group.
  hate: {column: hate}
