# The recommended misogyny recipe, sized for two CPU cores.
model:
  architecture: onlstm_capsule
data:
  corpus: ami
training:
  epochs: 3
  learning_rate: 4.0e-5
  frozen_layers: 4
