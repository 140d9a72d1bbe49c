"""From a Recording to the standardised segments that the methods learn from."""
