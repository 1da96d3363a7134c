title: Jigsaw 2018, translated
credit: >-
  Talk pages by Wikipedia's editors, labelled by Jigsaw's raters and machine-translated by
  ModelFront. The labels are CC0. Those that the raters called toxic are model-labelled
licence: CC-BY-SA-3.0
source: https://github.com/modelfront/multilingual-nlp
preparation: >-
  Save data/eager/train_en.it.tsv as train_translated.csv, in a folder named jigsaw, with the
  columns id, comment_text and toxic.
file: jigsaw*/train_translated.csv
rows: 10000
# Some insults lose their sting in translation, so a rater's yes is not taken over.
model_labels: model-labels/jigsaw-translated.csv
labels:
  toxicity: {column: toxic, negative: [0], unknown: [1]}
  insult: {column: toxic, negative: [0], unknown: [1]}
  profanity: {column: toxic, negative: [0], unknown: [1]}
  threat: {column: toxic, negative: [0], unknown: [1]}
  hate: {column: toxic, negative: [0], unknown: [1]}
  misogyny: {column: toxic, negative: [0], unknown: [1]}
