"""The evaluator interface, and its implementations for functions and for weights files."""
