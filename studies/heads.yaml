# Each task's head against the stock classifier, under adapters on a small encoder.
seeds: [42, 43, 44]
set:
  model.backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  adapter.rank: 16
  training.learning_rate: 1.0e-3
arms:
  ami-capsule-lora:
    recipe: recipes/ami-short.yaml
  ami-stock-lora:
    recipe: recipes/ami-short.yaml
    set: {model.architecture: stock}
  hate-cnn-lora:
    recipe: recipes/haspeede2-short.yaml
  hate-stock-lora:
    recipe: recipes/haspeede2-short.yaml
    set: {model.architecture: stock}
