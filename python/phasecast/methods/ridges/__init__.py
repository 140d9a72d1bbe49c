"""A linear model with a state of its own, plus a few learned ridge functions, fitted as a free run."""
