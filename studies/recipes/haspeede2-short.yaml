# The schedule that every hate speech ablation shares.
model:
  architecture: cnn_onlstm
data:
  corpus: haspeede2
training:
  group_by_length: true
  epochs: 2
  learning_rate: 4.0e-5
  frozen_layers: 4
