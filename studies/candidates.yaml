# Frozen recipes whose models are not shipped.
seeds: [42]
arms:
  ami-large:
    recipe: recipes/ami-large.yaml
  ami-untuned:
    recipe: recipes/ami-untuned.yaml
  haspeede2-large:
    recipe: recipes/haspeede2-large.yaml
  ami:
    recipe: ami
  haspeede2:
    recipe: haspeede2
