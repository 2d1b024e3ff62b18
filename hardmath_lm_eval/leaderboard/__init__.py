"""Bundles of responses, their ranks, and the site that shows them."""
