"""Choosing among fitted candidates, for every method that tries more than one."""
