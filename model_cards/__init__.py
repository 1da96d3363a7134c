"""The evidence that a training run leaves."""
