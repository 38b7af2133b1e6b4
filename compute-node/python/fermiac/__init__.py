"""The Python side of a Fermiac compute node."""
