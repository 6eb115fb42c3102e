"""Draws the results of `treeviz.compute`."""
