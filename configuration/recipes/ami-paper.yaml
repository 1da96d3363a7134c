# Ou and Li's misogyny run 2, which joins the capsules with the pooler output.
model:
  architecture: onlstm_capsule
  max_length: 80
data:
  corpus: ami
  group_repeats: false
  fold: all
training:
  epochs: 8
  batch_size: 32
  learning_rate: 5.0e-5
  # Plain Adam: the paper names no schedule, decay or clipping.
  schedule: constant
  warmup_share: 0
  weight_decay: 0
  max_grad_norm: 0
  # The paper trains them too, but their optimiser's state would triple the memory.
  freeze_word_embeddings: true
  truncate: true
