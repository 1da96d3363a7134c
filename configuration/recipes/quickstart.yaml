# A demo on the bundled sample. Its model is not fit for real comments.
model:
  architecture: cnn_onlstm
  max_length: 64
data:
  corpus: quickstart
training:
  epochs: 4
  learning_rate: 1.0e-4
  frozen_layers: 6
