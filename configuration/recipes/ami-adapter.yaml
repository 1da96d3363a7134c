# The recipe behind model_cards/ami: moderation-large, taught the task under the capsule head.
model:
  architecture: onlstm_capsule
  backbone: moderation-large
  head: {num_feature_layers: 1}
adapter:
  rank: 16
data:
  corpus: ami
  folds: 10
  templates: auto
  mixture:
    pejorativity: {optional: true}
    edos: {rows: 600, balanced: true, max_characters: 150, optional: true}
    written-italian: {rows: 600}
    written-threads: {rows: 800, balanced: true}
training:
  epochs: 3
  batch_size: 32
  learning_rate: 3.0e-4
  head_learning_rate: 6.0e-4
  warmup_share: 0.06
  checkpoint_steps: 500
  # Without it, nearly every misogynous tweet is called aggressive.
  logit_offsets: {misogynous: 1}
