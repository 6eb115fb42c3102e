"""Draws where a model errs most."""
