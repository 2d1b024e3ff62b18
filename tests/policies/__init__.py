"""Ways to answer without solving. A policy may copy from the problem, but applies no step of its method."""
