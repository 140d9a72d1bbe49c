"""What a forecasting method must offer, and how any of them is tried on held-back data."""
