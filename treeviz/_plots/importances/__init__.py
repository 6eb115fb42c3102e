"""Bars of feature importance."""
