"""Changes of scale and of sampling rate, and how each is undone."""
