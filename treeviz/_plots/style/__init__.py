"""Colours, fonts and ticks."""
