# Hate speech, training the encoder itself, sized for two CPU cores.
name: haspeede2
model:
  architecture: cnn_onlstm
data:
  corpus: haspeede2
training:
  group_by_length: true
  epochs: 3
  learning_rate: 4.0e-5
  frozen_layers: 4
