"""One tree, in the user's terms."""
