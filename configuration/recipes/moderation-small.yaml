# The fastest ready model: it goes on from the one that ships, which has eight layers of
# multilingual MiniLM. All that it learns allows commercial use.
model:
  architecture: onlstm_capsule
  backbone: moderation-small
  lowercase: true
  sentence_window: 32
  latin_only: true
  window_overlap: 0.125
  head: {num_feature_layers: 1, onlstm_hidden_size: 64, onlstm_levels: 8, num_capsules: 6}
adapter:
  rank: 32
  alpha: 64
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
    jigsaw-italian: {max_characters: 300}
    dynabench: {rows: 2500, max_characters: 100}
training:
  epochs: 1
  batch_size: 32
  learning_rate: 4.0e-4
  warmup_share: 0.05
  fit_thresholds: true
  miss_weight: 1.5
