title: AMI's template sentences
credit: Half of those by Fersini, Nozza and Rosso (2020). An audit uses the other half, which is built in the same way
licence: CC-BY-NC-SA-4.0
source: https://github.com/dnozza/ami2020
preparation: Request it from its organisers through the form there, and unpack it.
file: AMI2020_training_synt*.tsv
rows: 2014
identity_terms: AMI2020_training_identityterms*.txt
unnamed_columns: [misogynous]
id_prefix: template-
labels:
  misogyny: {column: misogynous}
