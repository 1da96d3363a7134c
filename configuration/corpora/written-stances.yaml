title: Model-written Italian sentences that reject or repeat a hateful claim
credit: Invented and labelled by a language model for this project. No person checked the labels
licence: Apache-2.0
source: this package
preparation: It is bundled.
file: written-stances.tsv
labels:
  # A row that repeats the claim may be polite or not, so its abuse is left blank.
  toxicity: {column: abuse}
  insult: {column: abuse}
  hate: {column: hate}
  misogyny: {column: misogyny}
