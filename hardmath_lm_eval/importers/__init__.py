"""Runs from files that other tools wrote, lm-eval's among them."""
