"""Numbers, names and sentences as readers see them."""
