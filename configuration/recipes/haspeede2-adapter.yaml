# The recipe behind model_cards/haspeede2: moderation-large, taught the task under the CNN head.
model:
  architecture: cnn_onlstm
  backbone: moderation-large
adapter:
  rank: 16
data:
  corpus: haspeede2
  folds: 10
  validation: [partisanlens]
  mixture:
    # The only real headlines. The task's own training set has none.
    partisanlens: {weight: 2, optional: true}
    haspeede-facebook: {rows: 1000, optional: true}
    # These keep it from forgetting that a text may name a group without attacking it.
    dynabench: {rows: 1500, max_characters: 150, optional: true}
    written-italian: {rows: 500}
    written-posts:
training:
  epochs: 3
  batch_size: 32
  learning_rate: 3.0e-4
  warmup_share: 0.06
  class_weights: balanced
  checkpoint_steps: 500
