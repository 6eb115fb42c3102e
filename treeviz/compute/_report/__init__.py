"""The numbers behind the one-page report."""
