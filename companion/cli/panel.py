"""`panel`."""


def panel() -> None:
    """Open the settings window."""
    raise NotImplementedError
