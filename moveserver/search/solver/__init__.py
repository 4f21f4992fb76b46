"""Exact results: MTD(f) over a parallel null-window search."""
