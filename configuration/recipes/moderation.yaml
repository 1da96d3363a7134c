# The ready model for most sites: it goes on from the one that ships. All that it learns allows
# commercial use.
model:
  architecture: onlstm_capsule
  backbone: moderation
  lowercase: true
  sentence_window: 32
  head: {num_feature_layers: 1}
adapter:
  rank: 16
data:
  labels: [toxicity, insult, profanity, threat, hate, misogyny]
  # Real comments, where abuse is as rare as on a site. They are scored, and never learnt.
  validation: [sentipolc, facebook-comments]
  split_seed: 2
  mixture:
    dynabench: {rows: 2000, max_characters: 100}
    jigsaw-italian: {max_characters: 180}
    jigsaw-translated: {rows: 600, balanced: true, max_characters: 200}
    twittiro: {copies: {named: 0.1, emoji: 0.1}}
    pejorativity: {copies: {named: 0.3, disguised: 0.2}}
    partisanlens: {unlabelled: true}
    written-threads: {rows: 1600, copies: {named: 0.15, disguised: 0.1, joined: 0.03, replied: 0.1}}
    written-comments:
      copies: {named: 0.35, disguised: 0.1, emoji: 0.05, hashtag: 0.2, joined: 0.05, replied: 0.12}
    wikinews: {rows: 300}
    common-voice: {rows: 500, copies: {disguised: 0.3, hashtag: 0.15}}
training:
  epochs: 1
  batch_size: 32
  learning_rate: 5.0e-4
  warmup_share: 0.05
  frozen_layers: 4
  fit_thresholds: true
  checkpoint_steps: 200
distillation:
  teacher: [moderation-large, moderation]
  teacher_weights: [3, 1]
  ngram_weight: 1
  label_share: 0.4
  splices_per_row: 0.12
  temperature: 1
