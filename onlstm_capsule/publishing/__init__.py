"""Publishing a model, and its demo, on the Hub."""
