# The ami recipe without template sentences, and with one learning rate for every weight.
name: ami
model:
  architecture: onlstm_capsule
data:
  corpus: ami
training:
  group_by_length: true
  epochs: 3
  learning_rate: 4.0e-5
  frozen_layers: 4
