"""The user's tables, whatever library holds them."""
