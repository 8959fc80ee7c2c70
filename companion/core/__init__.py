"""What the advisor decides. Nothing here does I/O or imports a sibling package."""
