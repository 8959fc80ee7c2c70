"""All that a person can ask of the advisor. Slash commands, the command line, HTTP and the badge are adapters.

Importing a module here enters its operations in the table.
"""

from companion.controller.operations import history, lifetime, reviewer, settings, status, switches

__all__ = ["history", "lifetime", "reviewer", "settings", "status", "switches"]
