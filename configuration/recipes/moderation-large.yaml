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
  mixture:
    written-comments: {rows: 1100, copies: {names: 0.7, named: 0.4, disguised: 0.1, hashtag: 0.1}}
    written-threads: {rows: 700, copies: {named: 0.15, joined: 0.05}}
    twittiro: {rows: 500}
    pejorativity: {rows: 300}
    jigsaw-italian: {rows: 500, balanced: true, max_characters: 300}
    jigsaw-translated: {rows: 400, balanced: true, max_characters: 260}
    edos: {rows: 400, balanced: true, max_characters: 140}
    dynabench: {rows: 4500, max_characters: 120}
training:
  epochs: 1
  batch_size: 32
  learning_rate: 2.0e-4
  warmup_share: 0.05
  frozen_layers: 6
  fit_thresholds: true
  miss_weight: 1.5
