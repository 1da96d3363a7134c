# Ideas for a better hate speech recipe, one at a time, judged without the test sets.
recipe: recipes/haspeede2-short.yaml
seeds: [42]
set:
  data.hold_out: [news, topic, facebook]
  data.score_test: false
arms:
  base:
    seeds: [42, 43]
  plain-copies:
    set: {data.copies: {plain: 0.5}}
  swapped-copies:
    set: {data.copies: {swapped: 1}}
  spread-rates:
    set: {training.layer_decay: 0.9, training.head_learning_rate: 4.0e-4}
  balanced:
    set: {training.class_weights: balanced}
  large:
    set: {model.backbone: FacebookAI/xlm-roberta-large, training.frozen_layers: 16}
