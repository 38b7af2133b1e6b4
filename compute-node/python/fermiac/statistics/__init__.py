"""Summaries, diagnostics and scores of the draws in Stan CSV files."""
