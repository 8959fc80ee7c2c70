"""What the protocols have in common."""

from collections.abc import Set
from typing import Protocol

from companion.providers.conversation import Completion, Request
from companion.providers.lenient import Json
from companion.providers.quirks import Quirk


class Answer(Protocol):
    """Gathers a completion from one whole response, or from the events of a stream."""

    over: bool  # nothing more is to come, even if the server keeps the connection open

    def add(self, event: Json) -> None: ...

    def completion(self) -> Completion:
        """A stream that stopped without saying why counts as cut off."""


class Dialect(Protocol):
    """What a protocol's module provides."""

    def body(self, request: Request, quirks: Set[Quirk]) -> Json:
        """The request, but for the fields that all protocols spell alike: model, stream and temperature."""

    def reasoning(self, effort: str, max_tokens: int, quirks: Set[Quirk]) -> Json:
        """The fields that ask for this much reasoning. An effort of "none" turns it off."""

    def answer(self) -> Answer: ...
