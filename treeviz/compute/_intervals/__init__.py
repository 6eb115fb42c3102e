"""Bounds around each prediction."""
