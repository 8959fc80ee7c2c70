"""Which models the user has, and how to call them."""
