"""A run's records, the folder and journal that store them, and its scores."""
