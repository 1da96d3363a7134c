name: moderation-large
model:
  architecture: onlstm_capsule
  backbone: FacebookAI/xlm-roberta-large@c23d21b0620b635a76227c604d44e43a9f0ee389
  layers: 18
  max_length: 128
  window_overlap: 0.125
  sentence_window: 32
  lowercase: true
  head:
    num_feature_layers: 1
data:
  labels:
  - toxicity
  - insult
  - profanity
  - threat
  - hate
  - misogyny
  mixture:
    football:
      weight: 1
      balanced: false
      copies:
        slurs: 0.4
        named: 0.02
      optional: false
    twittiro:
      weight: 1
      balanced: false
      copies:
        named: 0.15
      optional: false
    pejorativity:
      weight: 1
      balanced: false
      copies:
        named: 0.2
        disguised: 0.2
      optional: false
    jigsaw-italian: null
    jigsaw-translated:
      rows: 600
      weight: 1
      balanced: true
      max_characters: 250
      optional: false
    dynabench:
      rows: 8000
      weight: 1
      balanced: false
      max_characters: 110
      optional: false
    written-news:
      rows: 5000
      weight: 1
      balanced: false
      optional: false
    written-italian: null
    written-comments:
      weight: 1
      balanced: false
      copies:
        names: 0.35
        named: 0.2
        disguised: 0.15
        hashtag: 0.1
        joined: 0.2
        combined: 0.5
        wrapped: 0.15
        replied: 0.06
      optional: false
    common-voice:
      rows: 400
      weight: 1
      balanced: false
      copies:
        slurs: 1.0
      optional: false
  validation:
  - sentipolc
  - facebook-comments
  sources:
  - tweets
  folds: 5
  fold: 1
  split_seed: 2
  group_repeats: true
  score_test: true
training:
  seed: 2
  epochs: 1
  batch_size: 24
  gradient_accumulation_steps: 1
  learning_rate: 0.00025
  head_learning_rate: 0.0008
  schedule: linear
  warmup_share: 0.04
  weight_decay: 0.01
  max_grad_norm: 1.0
  freeze_word_embeddings: true
  frozen_layers: 6
  encoder_dropout: false
  group_by_length: false
  fit_thresholds: true
  miss_weight: 1.5
  gradient_checkpointing: false
  precision: auto
  checkpoint_steps: 200
adapter:
  rank: 16
  alpha: 32.0
