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
  split_seed: 4
  mixture:
    dynabench: {rows: 5500, max_characters: 110}
    jigsaw-italian: {max_characters: 240}
    jigsaw-translated: {rows: 700, balanced: true, max_characters: 200}
    twittiro: {copies: {named: 0.1}}
    pejorativity: {copies: {named: 0.3, disguised: 0.3}}
    partisanlens: {unlabelled: true}
    written-threads: {rows: 2000, copies: {named: 0.15, disguised: 0.1, joined: 0.03, replied: 0.05}}
    written-comments:
      copies: {names: 0.8, named: 0.4, disguised: 0.15, hashtag: 0.15, joined: 0.06, replied: 0.08}
    written-italian:
    wikinews: {rows: 300}
    common-voice: {rows: 500, copies: {disguised: 0.2}}
training:
  epochs: 1
  batch_size: 32
  learning_rate: 4.0e-4
  warmup_share: 0.05
  frozen_layers: 4
  fit_thresholds: true
  miss_weight: 1.5
  checkpoint_steps: 200
distillation:
  teacher: [moderation-large, moderation]
  teacher_weights: [3, 1]
  ngram_weight: 1
  label_share: 0.4
  splices_per_row: 0.15
  temperature: 1
