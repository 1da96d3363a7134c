# The paper's two submitted runs, for its eight epochs on the first fold.
seeds: [42]
set:
  # Their optimiser state would triple the memory and the checkpoints.
  training.freeze_word_embeddings: true
arms:
  ami-paper:
    recipe: ami-paper
  haspeede2-paper:
    recipe: haspeede2-paper
    # The committed run has batches of like length, and no warm-up or clipping.
    set: {training.group_by_length: true, training.warmup_share: 0, training.max_grad_norm: 0}
