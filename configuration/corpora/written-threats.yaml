title: Model-written Italian threats, and harmless sentences like them
credit: Invented and labelled by a language model for this project. No person checked the labels
licence: Apache-2.0
source: this package
preparation: It is bundled.
file: written-threats.tsv
labels:
  toxicity: {column: threat}
  insult: {always: 0}
  profanity: {always: 0}
  threat: {column: threat}
  hate: {always: 0}
  misogyny: {always: 0}
