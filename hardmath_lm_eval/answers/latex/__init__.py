"""Mathematics as text, as a tree, and as a value."""
