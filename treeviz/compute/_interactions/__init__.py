"""Pair interactions, and the model as its strongest main effects and pairs."""
