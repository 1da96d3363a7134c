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
  split_seed: 6
  mixture:
    dynabench: {rows: 6000, max_characters: 90}
    edos: {rows: 700, balanced: true, max_characters: 110}
    written-comments:
      copies: {names: 0.45, named: 0.15, hashtag: 0.1, emoji: 0.05, joined: 0.03, replied: 0.04}
    written-threads: {rows: 400, max_characters: 160}
    written-italian: {rows: 800}
    twittiro: {rows: 400}
    pejorativity: {rows: 500}
    jigsaw-italian: {rows: 700, max_characters: 240}
training:
  epochs: 1
  batch_size: 32
  learning_rate: 2.5e-4
  warmup_share: 0.05
  frozen_layers: 6
  fit_thresholds: true
  miss_weight: 1.5
