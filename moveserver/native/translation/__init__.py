"""Compile ordinary Python methods, by rewriting their syntax trees into the subset of Numba."""
