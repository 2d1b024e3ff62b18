"""From a response to the formulas that it offers, for every family."""
