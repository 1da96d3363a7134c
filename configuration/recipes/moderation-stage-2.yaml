# The ready model's second stage: Italian abuse, with English rows so that it keeps the first.
model:
  architecture: onlstm_capsule
  backbone: outputs/stage-1
adapter:
  rank: 16
data:
  labels: [toxicity, hate, misogyny]
  split_seed: 1
  mixture:
    dynabench: {rows: 1700, max_characters: 120, validation_rows: 350}
    edos: {rows: 400, balanced: true, max_characters: 120, validation_rows: 150}
    pejorativity: {}
    jigsaw-italian: {rows: 250, balanced: true, max_characters: 200, validation_rows: 200}
    # More of their hate label costs accuracy on HateCheck, so they teach the other two.
    written-italian:
      weight: 2
      labels: {toxicity: toxicity, misogyny: misogyny}
      copies: {disguised: 0.25}
    written-posts: {validation_rows: 0}
    common-voice: {rows: 250, validation_rows: 400}
training:
  epochs: 1
  learning_rate: 2.0e-4
  warmup_share: 0.08
  frozen_layers: 4
  fit_thresholds: true
