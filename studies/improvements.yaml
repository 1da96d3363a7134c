# Ideas for better recipes, one at a time, on a small encoder and without the test sets.
seeds: [42]
set:
  model.backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  training.learning_rate: 1.0e-4
  data.score_test: false
arms:
  ami-base:
    recipe: recipes/ami-short.yaml
    set: {data.hold_out: [longer]}
  ami-templates:
    recipe: recipes/ami-short.yaml
    set: {data.hold_out: [longer], data.templates: true}
  hate-base:
    recipe: recipes/haspeede2-held-out.yaml
  hate-swapped-copies:
    recipe: recipes/haspeede2-held-out.yaml
    set: {data.copies: {swapped: 1}}
  hate-spread-rates:
    recipe: recipes/haspeede2-held-out.yaml
    set: {training.layer_decay: 0.9, training.head_learning_rate: 1.0e-3}
  hate-plain-copies:
    recipe: recipes/haspeede2-held-out.yaml
    set: {data.copies: {plain: 0.5}}
  hate-balanced:
    recipe: recipes/haspeede2-held-out.yaml
    set: {training.class_weights: balanced}
