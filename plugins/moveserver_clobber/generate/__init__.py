"""The generators of the shipped tables. The game does not import them."""
