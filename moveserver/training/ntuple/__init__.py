"""TD(λ) learning of n-tuple networks."""
