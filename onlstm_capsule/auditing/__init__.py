"""Where a model goes wrong: by kind of text, and by the group that a text is about."""
