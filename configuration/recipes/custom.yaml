# Your own table of texts and labels, sized for two CPU cores.
model:
  architecture: auto
data:
  corpus: custom
training:
  epochs: 4
  learning_rate: 1.0e-4
  frozen_layers: 6
