# The schedule that every hate speech ablation shares.
model:
  architecture: cnn_onlstm
data:
  corpus: haspeede2
training:
  epochs: 2
  learning_rate: 4.0e-5
  frozen_layers: 4
