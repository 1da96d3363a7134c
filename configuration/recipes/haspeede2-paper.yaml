# Ou and Li's hate speech run: tweets merged with the Facebook comments of HaSpeeDe 2018.
model:
  architecture: cnn_onlstm
  max_length: 80
data:
  corpus: haspeede2
  sources: [tweets, facebook]
  group_repeats: false
  fold: all
training:
  epochs: 8
  batch_size: 32
  learning_rate: 5.0e-5
  # The paper names no schedule, decay or clipping. Without warm-up and clipping, the loss stalls.
  schedule: constant
  warmup_share: 0.1
  weight_decay: 0
  max_grad_norm: 1
  # The paper trains them too, but their optimiser's state would triple the memory.
  freeze_word_embeddings: true
  truncate: true
