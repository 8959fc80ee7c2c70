"""All that a person can ask of the advisor. Slash commands, the command line, HTTP and the badge are adapters.

Importing a module here enters its operations in the table.
"""

from companion.controller.operations import (
    badge,
    council,
    history,
    installation,
    launching,
    lifetime,
    migration,
    past,
    reviewer,
    settings,
    status,
    switches,
    tray,
    window,
)

__all__ = [
    "badge",
    "council",
    "history",
    "installation",
    "launching",
    "lifetime",
    "migration",
    "past",
    "reviewer",
    "settings",
    "status",
    "switches",
    "tray",
    "window",
]
