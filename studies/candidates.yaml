# Frozen candidates for the named recipes.
seeds: [42]
arms:
  ami-base:
    recipe: recipes/ami-base.yaml
  ami-large:
    recipe: recipes/ami-large.yaml
