# The first stage of moderation-large.
model:
  architecture: onlstm_capsule
  backbone: FacebookAI/xlm-roberta-large@c23d21b0620b635a76227c604d44e43a9f0ee389
  layers: 18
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
  mixture:
    dynabench: {rows: 4500, max_characters: 100}
    edos: {rows: 500, balanced: true, max_characters: 140}
    jigsaw-italian: {max_characters: 260}
    jigsaw-translated: {rows: 1000, balanced: true, max_characters: 260}
    twittiro: {copies: {named: 0.1}}
    pejorativity: {copies: {named: 0.2}}
    written-threads: {copies: {named: 0.15, disguised: 0.1, emoji: 0.05, joined: 0.02, replied: 0.08}}
    written-comments:
      copies: {named: 0.4, disguised: 0.2, emoji: 0.1, hashtag: 0.35, joined: 0.05, replied: 0.15}
    written-italian:
    wikinews: {rows: 300}
    common-voice: {rows: 500, copies: {disguised: 0.2, hashtag: 0.2}}
training:
  epochs: 1
  learning_rate: 3.0e-4
  head_learning_rate: 5.0e-4
  warmup_share: 0.04
  frozen_layers: 6
  fit_thresholds: true
  checkpoint_steps: 200
