# The recipe behind model_cards/haspeede2: a run of haspeede2-adapter, taught its own scores
# averaged with those of a run on MiniLM.
model:
  architecture: cnn_onlstm
  backbone: outputs/haspeede2-adapter
adapter:
  rank: 16
data:
  corpus: haspeede2
  folds: 10
  mixture:
    haspeede-facebook: {rows: 700, max_characters: 140}
    dynabench: {rows: 700, max_characters: 100}
    written-italian: {rows: 500}
    written-posts:
    # Text that neither teacher learnt.
    wikinews: {rows: 500, max_characters: 120}
training:
  group_by_length: true
  epochs: 1
  learning_rate: 3.0e-4
  warmup_share: 0.06
  frozen_layers: 4
distillation:
  teacher: [outputs/haspeede2-adapter-onnx, outputs/haspeede2-minilm-onnx]
  splices_per_row: 1
