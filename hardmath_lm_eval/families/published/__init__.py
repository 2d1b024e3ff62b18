"""The seven families of HARDMath, a module or a folder each."""
