"""Asking a language model to label a site's comments. It needs the `label` extra."""
