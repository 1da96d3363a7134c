"""Hate speech and misogyny detection in Italian."""
