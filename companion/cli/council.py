"""`council` and `ask`."""


def council() -> None:
    """Have several models think a decision through. The brief comes on stdin."""
    raise NotImplementedError


def ask() -> None:
    """Get a quick second opinion from the reviewer's model. The brief comes on stdin."""
    raise NotImplementedError
