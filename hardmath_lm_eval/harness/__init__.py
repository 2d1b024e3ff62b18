"""The lm-eval plugin, and the export of a run as lm-eval's files."""
