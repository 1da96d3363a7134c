# The paper's two submitted runs. The headline of each is the ensemble of its five folds, whatever
# any one fold scores.
seeds: [42]
arms:
  ami-paper:
    recipe: ami-paper
  haspeede2-paper:
    recipe: haspeede2-paper
