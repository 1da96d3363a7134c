title: Model-written Italian threads
credit: Invented and labelled by a language model for this project. No person checked the labels
licence: Apache-2.0
source: this package
preparation: It is bundled.
file: written-threads.csv
labels:
  toxicity: {column: toxicity}
  insult: {column: insult}
  profanity: {column: profanity}
  threat: {column: threat}
  hate: {column: hate}
  misogyny: {column: misogyny}
