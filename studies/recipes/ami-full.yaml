# Misogyny, training the encoder itself, sized for two CPU cores.
name: ami
model:
  architecture: onlstm_capsule
data:
  corpus: ami
  templates: auto
training:
  group_by_length: true
  epochs: 3
  learning_rate: 4.0e-5
  head_learning_rate: 4.0e-4
  layer_decay: 0.9
  frozen_layers: -8
