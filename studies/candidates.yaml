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
    recipe: recipes/ami-full.yaml
  haspeede2:
    recipe: recipes/haspeede2-full.yaml
