title: Wikinews sentences
credit: Italian news by Wikinews' editors. Unlabelled, and taken to be harmless
licence: CC-BY-2.5
source: https://github.com/dhfbk/KIND
preparation: >-
  Join the tokens in the first column of the Wikinews files of its dataset folder, and save a
  sentence on each line of wikinews.txt.
file: wikinews.txt
rows: 14398
labels:
  toxicity: {always: 0}
  insult: {always: 0}
  profanity: {always: 0}
  threat: {always: 0}
  hate: {always: 0}
  misogyny: {always: 0}
splits:
  train: {except_every: 5}
  validation: {only_every: 5}
