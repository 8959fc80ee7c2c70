"""`autostart`."""


def autostart() -> None:
    """Start at login."""
    raise NotImplementedError
