"""The pictures of intervals."""
