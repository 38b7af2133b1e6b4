"""Describes libraries and scripts as tools."""
