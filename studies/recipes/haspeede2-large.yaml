# The hate speech head on the large encoder. It lost on the Facebook comments.
name: haspeede2
model:
  architecture: cnn_onlstm
  backbone: FacebookAI/xlm-roberta-large
data:
  corpus: haspeede2
training:
  group_by_length: true
  epochs: 2
  learning_rate: 4.0e-5
  head_learning_rate: 4.0e-4
  layer_decay: 0.9
  frozen_layers: -12
