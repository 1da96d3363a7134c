# The paper's two submitted runs, on the first fold.
seeds: [42]
arms:
  ami-paper:
    recipe: ami-paper
  haspeede2-paper:
    recipe: haspeede2-paper
    # The first five epochs of the eight, with as many steps of warm-up, to save CPU time.
    set: {training.epochs: 5, training.warmup_share: 0.16}
