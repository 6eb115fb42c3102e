"""Internal. A fitted model and a table in; one flat ensemble and one numeric matrix out."""
