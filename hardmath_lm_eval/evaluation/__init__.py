"""Asking a model and grading what it says: run, evaluate, judge and search."""
