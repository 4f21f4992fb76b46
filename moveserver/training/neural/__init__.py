"""Neural networks that learn from the searches of self-play games."""
