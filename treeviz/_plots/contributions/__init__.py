"""The pictures of contributions."""
