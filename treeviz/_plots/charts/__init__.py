"""Charts of plain series. They know nothing of models or results."""
