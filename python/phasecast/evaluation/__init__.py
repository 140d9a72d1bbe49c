"""Trying any predictor on data that it has not learned from, and what follows from that."""
