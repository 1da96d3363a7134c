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
    dynabench: {rows: 2500, max_characters: 100}
    jigsaw-italian: {max_characters: 260}
    jigsaw-translated: {rows: 1200, balanced: true, max_characters: 260}
    twittiro: {copies: {named: 0.1, emoji: 0.1}}
    pejorativity: {copies: {named: 0.3, disguised: 0.2}}
    partisanlens: {unlabelled: true}
    written-threads: {copies: {named: 0.15, disguised: 0.1, emoji: 0.05, joined: 0.1, replied: 0.1}}
    written-comments:
      copies: {named: 0.4, disguised: 0.2, emoji: 0.1, hashtag: 0.3, joined: 0.2, replied: 0.15}
    written-italian: {copies: {joined: 0.1}}
    wikinews: {rows: 700, copies: {joined: 0.15}}
    common-voice: {rows: 900, copies: {disguised: 0.15, hashtag: 0.15}}
training:
  epochs: 1
  learning_rate: 4.0e-4
  head_learning_rate: 1.0e-3
  warmup_share: 0.05
  frozen_layers: 4
  fit_thresholds: true
  checkpoint_steps: 200
distillation:
  teacher: [moderation-large, moderation]
  teacher_weights: [3, 1]
  ngram_weight: 1
  label_share: 0.4
  splices_per_row: 0.2
  temperature: 1
