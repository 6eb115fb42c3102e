"""Draws one row above the known cases that are most like it."""
