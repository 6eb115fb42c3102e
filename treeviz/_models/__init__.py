"""Reads a fitted model, joins it to the user's columns, and predicts with it."""
