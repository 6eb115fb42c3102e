"""Draws what would change a prediction."""
