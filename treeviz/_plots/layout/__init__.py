"""The room that an Axes has, and what earlier calls have put in it."""
