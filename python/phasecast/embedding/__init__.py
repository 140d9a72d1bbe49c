"""Reconstructing a state from a few variables, and choosing how."""
