# Goes on from a run of `moderation`, given with --from, on a new draw of rows.
model:
  architecture: onlstm_capsule
  backbone: moderation
  lowercase: true
adapter:
  rank: 16
data:
  labels: [toxicity, hate, misogyny]
  split_seed: 1
  mixture:
    dynabench: {rows: 11000, max_characters: 180, validation_rows: 400, copies: {disguised: 0.03}}
    measuring-hate-speech: {rows: 2000, max_characters: 160}
    hatemoji: {rows: 400}
    edos: {rows: 1400, balanced: true, max_characters: 150, validation_rows: 200}
    pejorativity: {weight: 1}
    jigsaw-italian: {rows: 900, validation_rows: 300}
    jigsaw-spanish: {rows: 700, balanced: true, max_characters: 400}
    toxic-spans: {rows: 300, balanced: true, max_characters: 140}
    written-italian: {weight: 2, copies: {disguised: 0.4}}
    written-posts: {weight: 6, copies: {disguised: 0.15}}
    wikinews: {rows: 300, labels: {toxicity: toxicity}, validation_rows: 100}
    common-voice: {rows: 600, validation_rows: 200, copies: {disguised: 0.15}}
training:
  seed: 43
  epochs: 1
  learning_rate: 3.5e-4
  warmup_share: 0.04
  frozen_layers: 4
  fit_thresholds: true
