"""Rows in and out of the files that people and tools save."""
