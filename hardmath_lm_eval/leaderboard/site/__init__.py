"""A static site from submitted bundles, and what its operator needs to run it."""
