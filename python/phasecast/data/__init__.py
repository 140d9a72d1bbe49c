"""Input: checked once, at the door, and made into a Recording."""
