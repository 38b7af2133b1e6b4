"""Runs code the way a notebook runs a cell."""
