# The ablations' schedule, with three harder validation sets left out of training.
model:
  architecture: cnn_onlstm
data:
  corpus: haspeede2
  hold_out: [news, topic, facebook]
training:
  epochs: 2
  learning_rate: 4.0e-5
  frozen_layers: 4
