"""From specs and tables to examples, mixtures and folds. Nothing here imports torch."""
