"""Predictive checks, and the sensitivity of a posterior to its priors."""
