# The first stage of moderation, which went on from the model of 0.2.0.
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
  split_seed: 1
  mixture:
    dynabench: {rows: 3000, max_characters: 110}
    edos: {rows: 1000, balanced: true, max_characters: 140}
    jigsaw-italian: {max_characters: 260}
    jigsaw-translated: {rows: 1300, balanced: true}
    twittiro: {copies: {named: 0.1}}
    pejorativity: {copies: {named: 0.2}}
    written-threads: {copies: {named: 0.2, disguised: 0.15, emoji: 0.05, joined: 0.08, replied: 0.1}}
    written-comments:
      weight: 2
      copies: {named: 0.3, disguised: 0.2, emoji: 0.1, hashtag: 0.3, joined: 0.12, replied: 0.12}
    written-italian:
    wikinews: {rows: 400}
    common-voice: {rows: 700, copies: {disguised: 0.2, hashtag: 0.2}}
training:
  seed: 1
  epochs: 1
  learning_rate: 5.0e-4
  head_learning_rate: 1.0e-3
  warmup_share: 0.05
  frozen_layers: 4
  fit_thresholds: true
  checkpoint_steps: 200
