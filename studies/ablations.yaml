# The paper's ablations, and the stock classifier that it left out, all on one short schedule.
seeds: [42]
arms:
  ami-capsule:
    recipe: recipes/ami-short.yaml
    seeds: [42, 43, 44]
  ami-stock:
    recipe: recipes/ami-short.yaml
    seeds: [42, 43, 44]
    set: {model.architecture: stock}
  ami-cnn:
    recipe: recipes/ami-short.yaml
    set: {model.architecture: cnn_onlstm}
  ami-capsule-no-pooler:
    recipe: recipes/ami-short.yaml
    set: {model.head.use_pooler_output: false}
  hate-cnn:
    recipe: recipes/haspeede2-short.yaml
  hate-stock:
    recipe: recipes/haspeede2-short.yaml
    set: {model.architecture: stock}
  hate-pooler:
    recipe: recipes/haspeede2-short.yaml
    set: {model.architecture: pooler}
  hate-1-layer:
    recipe: recipes/haspeede2-short.yaml
    set: {model.head.num_feature_layers: 1}
  hate-2-layers:
    recipe: recipes/haspeede2-short.yaml
    set: {model.head.num_feature_layers: 2}
  hate-3-layers:
    recipe: recipes/haspeede2-short.yaml
    set: {model.head.num_feature_layers: 3}
  hate-facebook:
    recipe: recipes/haspeede2-short.yaml
    set: {data.sources: [facebook]}
  hate-both:
    recipe: recipes/haspeede2-short.yaml
    set: {data.sources: [tweets, facebook]}
