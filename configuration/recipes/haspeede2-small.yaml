# The hate speech model, distilled into the same head on a small encoder.
model:
  architecture: cnn_onlstm
  backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
data:
  corpus: haspeede2
training:
  group_by_length: true
  epochs: 2
  batch_size: 32
  learning_rate: 1.0e-4
distillation:
  teacher: outputs/haspeede2-onnx
  splices_per_row: 1
