"""The private channel from hooks and the command line to the controller."""
