title: Model-written comments under the news
credit: Invented and labelled by a language model for this project. No person checked the labels
licence: Apache-2.0
source: this package
preparation: It is bundled.
file: written-news.csv
labels:
  toxicity: {column: toxicity}
  insult: {column: insult}
  profanity: {column: profanity}
  threat: {column: threat}
  hate: {column: hate}
  misogyny: {column: misogyny}
