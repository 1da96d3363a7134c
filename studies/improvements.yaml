# Ideas for better recipes, one at a time, on a small encoder and without the test sets.
recipe: recipes/haspeede2-short.yaml
seeds: [42]
set:
  model.backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  training.learning_rate: 1.0e-4
  data.hold_out: [news, topic, facebook]
  data.score_test: false
arms:
  ami-baseline:
    recipe: recipes/ami-short.yaml
    set: {data.hold_out: [longer]}
  ami-templates:
    recipe: recipes/ami-short.yaml
    set: {data.hold_out: [longer], data.templates: true}
  ami-spread-rates:
    recipe: recipes/ami-short.yaml
    set: {data.hold_out: [longer], training.layer_decay: 0.9, training.head_learning_rate: 1.0e-3}
  ami-balanced:
    recipe: recipes/ami-short.yaml
    set: {data.hold_out: [longer], training.class_weights: balanced}
  hate-baseline:
    seeds: [42, 43]
  hate-framed-copies:
    set: {data.copies: {quoted: 0.15, negated: 0.3}}
  hate-swapped-copies:
    set: {data.copies: {swapped: 1}}
  hate-fewer-swapped-copies:
    set: {data.copies: {swapped: 0.3}}
  hate-added-facebook:
    set: {data.hold_out: [news, topic], data.add_facebook: true}
  hate-spread-rates:
    set: {training.layer_decay: 0.9, training.head_learning_rate: 1.0e-3}
  hate-plain-copies:
    set: {data.copies: {plain: 0.5}}
  # Without the held-out topic, half of the rows are hateful, and balancing would do nothing.
  hate-all-topics:
    set: {data.hold_out: [news, facebook]}
  hate-all-topics-balanced:
    set: {data.hold_out: [news, facebook], training.class_weights: balanced}
