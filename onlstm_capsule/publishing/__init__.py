"""Publishing a model, and its page, on the Hub."""
