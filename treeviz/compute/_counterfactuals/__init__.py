"""The smallest changes that take one row to a goal."""
