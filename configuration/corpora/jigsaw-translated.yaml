title: Jigsaw 2018, translated
credit: >-
  Talk pages by Wikipedia's editors, labelled by Jigsaw's raters and machine-translated by
  ModelFront. The labels are CC0. Those that the raters called toxic are model-labelled
licence: CC-BY-SA-3.0
source: https://github.com/modelfront/multilingual-nlp
preparation: Save data/eager/train_en.it.tsv as train_translated.csv, in a folder named jigsaw.
file: jigsaw*/train_translated.csv
id_in_first_column: true
# Some insults lose their sting in translation, so a rater's yes is not taken over.
model_labels: model-labels/jigsaw-translated.csv
labels:
  toxicity: {column: toxic, negative: [0], unknown: [1]}
  insult: {column: toxic, negative: [0], unknown: [1]}
  profanity: {column: toxic, negative: [0], unknown: [1]}
  threat: {column: toxic, negative: [0], unknown: [1]}
  hate: {column: toxic, negative: [0], unknown: [1]}
  misogyny: {column: toxic, negative: [0], unknown: [1]}
downloads:
  - address: https://raw.githubusercontent.com/modelfront/multilingual-nlp/3113ade1b7c6c00449aa0581373c8ab3c1c71d0d/data/eager/train_en.it.tsv
    sha256: ad256483dd8266a1d4b776ef4e87bf8a1d53096a30a71d2231bcb821fc5d3a1b
    save_as: jigsaw/train_translated.csv
