# The ami recipe on the large encoder, with an epoch less. It did no better on validation.
model:
  architecture: onlstm_capsule
  backbone: FacebookAI/xlm-roberta-large
data:
  corpus: ami
  templates: auto
training:
  group_by_length: true
  epochs: 2
  learning_rate: 4.0e-5
  head_learning_rate: 4.0e-4
  layer_decay: 0.9
  frozen_layers: -8
