# The paper's two submitted runs. For a run of all five folds, the headline is their ensemble,
# whatever any one fold scores.
seeds: [42]
arms:
  ami-paper:
    recipe: ami-paper
  haspeede2-paper:
    recipe: haspeede2-paper
    # One fold, and five epochs of the eight with as many steps of warm-up, to save CPU time.
    set: {data.fold: 1, training.epochs: 5, training.warmup_share: 0.16}
