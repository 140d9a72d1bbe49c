"""Fitting, models and their forecasts."""
