"""Training a recipe: corpora, folds and the Trainer."""
