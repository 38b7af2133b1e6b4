"""Calls functions with JSON arguments, and turns what they return into JSON or a handle."""
