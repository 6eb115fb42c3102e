"""Exact SHAP values: path-dependent, of pairs, and against a background."""
