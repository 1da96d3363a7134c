"""A model against a labelled file, and against another model or a column of scores."""
