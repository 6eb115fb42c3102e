"""Follows the user's columns through a Pipeline's steps."""
