# The first stage of moderation-small, which went on from the model of 0.2.0.
model:
  architecture: onlstm_capsule
  backbone: moderation-small
  lowercase: true
  sentence_window: 32
  latin_only: true
  head: {num_feature_layers: 1, onlstm_hidden_size: 64, onlstm_levels: 8, num_capsules: 6}
adapter:
  rank: 32
  alpha: 64
data:
  labels: [toxicity, insult, profanity, threat, hate, misogyny]
  # Real comments, where abuse is as rare as on a site. They are scored, and never learnt.
  validation: [sentipolc, facebook-comments]
  split_seed: 2
  mixture:
    dynabench: {rows: 3000, max_characters: 100}
    jigsaw-italian: {max_characters: 200}
    jigsaw-translated: {rows: 800, balanced: true, max_characters: 200}
    twittiro: {copies: {named: 0.1, emoji: 0.1}}
    pejorativity: {copies: {named: 0.3, disguised: 0.3}}
    partisanlens: {unlabelled: true}
    written-threads: {copies: {named: 0.15, disguised: 0.1, joined: 0.02, replied: 0.08}}
    written-comments:
      copies: {named: 0.4, disguised: 0.2, emoji: 0.05, hashtag: 0.25, joined: 0.04, replied: 0.12}
    wikinews: {rows: 300}
    common-voice: {rows: 600, copies: {disguised: 0.3, hashtag: 0.15}}
training:
  epochs: 2
  batch_size: 32
  learning_rate: 8.0e-4
  warmup_share: 0.04
  fit_thresholds: true
  checkpoint_steps: 200
distillation:
  teacher: [moderation]
  teacher_weights: [2]
  ngram_weight: 1
  label_share: 0.4
  splices_per_row: 0.1
  temperature: 1
