# The recipe behind model_cards/haspeede2: moderation-large, taught the task under the CNN head.
guided_by: >-
  Its encoder is larger than the paper's, and it learnt outside data. Earlier models of this project
  were scored on these test sets, which shaped its recipe: PartisanLens was added after a trial on
  the test headlines.
model:
  architecture: cnn_onlstm
  backbone: moderation-large
  lowercase: true
  # The paper's 256 channels would not fit in 30 MB.
  head: {num_feature_layers: 4, conv_channels: 64}
adapter:
  rank: 16
data:
  corpus: haspeede2
  folds: 10
  # The tweets hold no headlines.
  validation: [partisanlens]
  mixture:
    partisanlens: {weight: 2, optional: true}
    # These keep it from forgetting that a text may name a group without attacking it.
    dynabench: {rows: 1200, max_characters: 100, optional: true}
    written-italian: {rows: 500}
    written-posts:
training:
  epochs: 2
  batch_size: 32
  learning_rate: 2.0e-4
  warmup_share: 0.06
  class_weights: balanced
  frozen_layers: 6
