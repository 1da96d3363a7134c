# The first stage of model_cards/haspeede2: the ready model, taught the task under the CNN head.
model:
  architecture: cnn_onlstm
  backbone: moderation
  head: {num_feature_layers: 4, conv_channels: 96}
adapter:
  rank: 16
data:
  corpus: haspeede2
  folds: 10
  mixture:
    haspeede-facebook: {rows: 700, max_characters: 140}
    # These keep it from forgetting that a text may name a group without attacking it.
    dynabench: {rows: 700, max_characters: 100}
    written-italian: {rows: 500}
    written-posts:
training:
  group_by_length: true
  epochs: 2
  learning_rate: 4.0e-4
  warmup_share: 0.06
  class_weights: balanced
  frozen_layers: 4
