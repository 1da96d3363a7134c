title: AMI 2020
credit: Italian tweets labelled by Fersini, Nozza and Rosso (2020)
licence: CC-BY-NC-SA-4.0
source: https://github.com/dnozza/ami2020
preparation: Request it from its organisers through the form there, and unpack it.
scope: It learnt misogyny in tweets. It was not taught other kinds of abuse.
file: AMI2020_training_raw*.tsv
rows: 5000
unnamed_columns: [misogynous, aggressiveness]
labels:
  misogyny: {column: misogynous}
  aggressiveness: {column: aggressiveness}
classes:
  not_misogynous: {misogyny: 0, aggressiveness: 0}
  misogynous: {misogyny: 1, aggressiveness: 0}
  misogynous_aggressive: {misogyny: 1, aggressiveness: 1}
splits:
  train: {}
  ami: {file: AMI2020_test_raw_gold*.tsv, rows: 1000}
