"""Densities, moved by Ulam's approximation of the transfer operator (McGowan et al., section 2.4)."""
