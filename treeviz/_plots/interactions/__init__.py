"""Pair interactions as bars or a matrix, and the model as a panel for each of its strongest terms."""
