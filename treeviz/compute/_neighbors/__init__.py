"""The known cases that a model treats as most like one row."""
