"""The card and the evidence that a training run leaves."""
