"""A learned vector field: polynomial, plus radial functions, hidden variables or nonlinear sensors as needed."""
