"""How good a model is: its scores, and the curves behind a decision."""
