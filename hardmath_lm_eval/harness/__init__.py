"""The only importer of lm_eval: discovery, task functions and filters."""
