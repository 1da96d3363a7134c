# Frozen candidates, and earlier recipes, that do not ship under a name of their own.
seeds: [42]
arms:
  ami-large:
    recipe: recipes/ami-large.yaml
  ami-untuned:
    recipe: recipes/ami-untuned.yaml
  haspeede2-large:
    recipe: recipes/haspeede2-large.yaml
