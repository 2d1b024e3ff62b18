"""Formula retrieval: named identities, their true and false versions, and encoders that tell them apart."""
