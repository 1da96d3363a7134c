# The schedule that every misogyny ablation shares.
model:
  architecture: onlstm_capsule
data:
  corpus: ami
training:
  group_by_length: true
  epochs: 2
  learning_rate: 4.0e-5
  frozen_layers: 4
