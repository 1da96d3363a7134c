# The ready model. Every corpus here allows commercial use.
model:
  architecture: onlstm_capsule
  backbone: sentence-transformers/paraphrase-multilingual-mpnet-base-v2@4328cf26390c98c5e3c738b4460a05b95f4911f5
  lowercase: true
  head: {num_feature_layers: 1}
adapter:
  rank: 16
data:
  labels: [toxicity, hate, misogyny]
  # Short texts teach as much as long ones, in a fraction of the time.
  mixture:
    dynabench: {rows: 13000, max_characters: 150, validation_rows: 400, copies: {disguised: 0.03}}
    measuring-hate-speech: {rows: 3000, max_characters: 140}
    hatemoji: {rows: 600}
    edos: {rows: 2800, balanced: true, max_characters: 150, validation_rows: 200}
    pejorativity: {weight: 2}
    jigsaw-italian: {validation_rows: 300}
    jigsaw-english: {rows: 700, balanced: true, max_characters: 200}
    toxic-spans: {rows: 400, balanced: true, max_characters: 140}
    written-italian: {copies: {disguised: 0.5}}
    wikinews: {rows: 400, labels: {toxicity: toxicity}, validation_rows: 100}
    common-voice: {rows: 600, validation_rows: 200, copies: {disguised: 0.15}}
training:
  epochs: 1
  learning_rate: 3.0e-4
  warmup_share: 0.04
  frozen_layers: 4
  fit_thresholds: true
