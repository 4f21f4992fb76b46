"""Array rules: loops over a NumPy board, which run compiled or interpreted."""
