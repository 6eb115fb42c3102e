"""Internal. Draws results; never looks inside a model."""
