"""Reads a tree's splits back in the user's columns and units."""
