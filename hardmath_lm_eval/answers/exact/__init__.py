"""Whether an answer is the gold: comparison, units and votes."""
