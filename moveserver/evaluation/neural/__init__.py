"""Neural networks in the style of NNUE, with a value head and a policy head."""
