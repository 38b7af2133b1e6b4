"""Design matrices from formulas, in a worker of their own."""
