"""What can go wrong in a council, each with a reason for the user."""

from companion.core.messages import Message


class Failure(Exception):
    def __init__(self, why: Message) -> None:
        super().__init__(why.en)
        self.why = why


class Abort(Failure):
    """The council ends with no report."""


class Lost(Failure):
    """One member drops out."""


class Invalid(Failure):
    """The chair's text is not a report."""
