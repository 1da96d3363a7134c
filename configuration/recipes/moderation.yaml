# The ready model for most sites: it goes on from the one that ships. All that it learns allows
# commercial use.
model:
  architecture: onlstm_capsule
  backbone: moderation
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
    written-comments:
      copies: {names: 1, named: 0.5, disguised: 0.1, hashtag: 0.1, replied: 0.05}
    written-threads: {rows: 600, copies: {named: 0.2}}
    twittiro: {rows: 300}
    pejorativity: {rows: 300}
    jigsaw-italian: {rows: 300, balanced: true, max_characters: 250}
    dynabench: {rows: 1300, max_characters: 80}
training:
  epochs: 1
  batch_size: 32
  learning_rate: 2.5e-4
  warmup_share: 0.05
  frozen_layers: 4
  fit_thresholds: true
  miss_weight: 1.5
