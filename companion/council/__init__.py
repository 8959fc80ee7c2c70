"""Several models think independently, review each other, and report."""
