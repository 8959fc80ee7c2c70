"""The resident process that wires the other packages together."""
