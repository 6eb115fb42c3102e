"""Partial dependence, main effects and pair interactions."""
