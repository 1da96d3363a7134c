# Ideas for better recipes, one at a time, on a small encoder and without the test sets.
recipe: recipes/haspeede2-short.yaml
seeds: [42]
set:
  model.backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  training.learning_rate: 1.0e-4
  data.hold_out: [news, topic, facebook]
  data.score_test: false
arms:
  ami-base:
    recipe: recipes/ami-short.yaml
    set: {data.hold_out: [longer]}
  ami-templates:
    recipe: recipes/ami-short.yaml
    set: {data.hold_out: [longer], data.templates: true}
  hate-base:
  hate-swapped-copies:
    set: {data.copies: {swapped: 1}}
  hate-spread-rates:
    set: {training.layer_decay: 0.9, training.head_learning_rate: 1.0e-3}
  hate-plain-copies:
    set: {data.copies: {plain: 0.5}}
  hate-balanced:
    set: {training.class_weights: balanced}
