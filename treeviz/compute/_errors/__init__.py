"""Finds the groups of rows in which a model errs most."""
