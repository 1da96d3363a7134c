# The recipe behind model_cards/ami: the ready model, taught the task under the capsule head.
model:
  architecture: onlstm_capsule
  backbone: moderation
  head: {num_feature_layers: 4}
adapter:
  rank: 16
data:
  corpus: ami
  folds: 10
  templates: true
  mixture:
    pejorativity:
    edos: {rows: 400, balanced: true, max_characters: 120}
    written-italian: {rows: 600}
training:
  group_by_length: true
  epochs: 2
  learning_rate: 4.0e-4
  warmup_share: 0.06
  frozen_layers: 4
  # Without it, nearly every misogynous tweet is called aggressive. Chosen on the harder sets.
  logit_offsets: {misogynous: 1}
