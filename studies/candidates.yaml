# Frozen candidates that lost on validation. The winners are the named recipes.
seeds: [42]
arms:
  ami-large:
    recipe: recipes/ami-large.yaml
  ami-untuned:
    recipe: recipes/ami-untuned.yaml
