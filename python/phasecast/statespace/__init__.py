"""Learning dynamics through a Kalman filter, and forecasting with them."""
