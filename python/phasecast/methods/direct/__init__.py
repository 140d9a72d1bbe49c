"""Direct forecasts: every lead is regressed on the recent past at once, so that errors do not feed back."""
