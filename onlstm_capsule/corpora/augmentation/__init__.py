"""Copies of training texts, made by rule: reworded, misspelt, quoted or set among others."""
