title: Wikinews sentences
credit: Italian news by Wikinews' editors. Unlabelled, and taken to be harmless
licence: CC-BY-2.5
source: https://github.com/dhfbk/KIND
preparation: >-
  Its dataset folder has a token on each line of the Wikinews files. There, run
  awk '{printf "%s", NF ? $1 " " : "\n"}' *ikinews* > wikinews.txt
file: wikinews.txt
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
