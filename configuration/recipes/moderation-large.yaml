# The most accurate ready model: it goes on from the one that ships, which has 18 layers of
# xlm-roberta-large. All that it learns allows commercial use.
model:
  architecture: onlstm_capsule
  backbone: moderation-large
  lowercase: true
  sentence_window: 32
  window_overlap: 0.125
  head: {num_feature_layers: 1}
adapter:
  rank: 16
data:
  labels: [toxicity, insult, profanity, threat, hate, misogyny]
  # Real comments, where abuse is as rare as on a site. They are scored, and never learnt.
  validation: [sentipolc, facebook-comments]
  split_seed: 3
  # Mostly short texts, of both classes. The rest keep it from forgetting.
  mixture:
    written-comments: {rows: 700, max_characters: 60, copies: {names: 1, named: 0.5, disguised: 0.1}}
    written-threads: {rows: 150, max_characters: 120}
    twittiro: {rows: 100}
    pejorativity: {rows: 100}
    dynabench: {rows: 300, max_characters: 70}
training:
  epochs: 1
  batch_size: 32
  learning_rate: 1.0e-4
  warmup_share: 0.05
  frozen_layers: 6
  fit_thresholds: true
  miss_weight: 1.5
