"""Plumbing that knows nothing of mathematics: files, tables, statistics, processes and errors."""
