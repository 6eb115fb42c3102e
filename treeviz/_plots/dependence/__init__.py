"""The pictures of partial dependence."""
