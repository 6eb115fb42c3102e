"""How the prediction moves with a feature."""
