title: PejorativITy
credit: Italian tweets labelled for misogyny by Muti et al. (2024). The other labels are model-labelled
licence: CC-BY
source: https://github.com/arimuti/PejorativITy
preparation: Take datasets/pejorative/pejorativity.csv as it is.
file: pejorativity.csv
line_break: \n
model_labels: model-labels/pejorativity.csv
labels:
  toxicity: {}
  insult: {}
  profanity: {}
  threat: {}
  hate: {}
  misogyny: {column: misogyny}
splits:
  train: {except_every: 5}
  validation: {only_every: 5}
downloads:
  - address: https://raw.githubusercontent.com/arimuti/PejorativITy/0bebd3a0744c7eb55e9178025a2c3abe895b93ad/datasets/pejorative/pejorativity.csv
    sha256: 0f7d5427694bc85263f05fe39362ee0ae83f35bd7e9a8f6d2335602c686e3406
    save_as: pejorativity/pejorativity.csv
