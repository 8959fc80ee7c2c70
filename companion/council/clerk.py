"""Every call that a council makes goes through its clerk, who writes it down first and keeps it within the limits."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from companion.core.messages import Message
from companion.core.redaction import Redactor
from companion.council.failures import Abort
from companion.council.record import CHAIR, CHAIR_TRIES, Dispatch, Purpose, Record, Seat
from companion.council.tools import Toolbox
from companion.providers.client import ModelClient, ModelError, Tries
from companion.providers.conversation import Completion, Request, Usage
from companion.providers.provider import Target

MAX_RETRIES = 2

_ABOUT_ROOM = re.compile(r"max\w{0,20}?tokens|(?:output|completion) tokens|context length", re.IGNORECASE)

_OUT_OF_DISPATCHES = Message(
    "Out of budget: {used} of {limit} dispatches (council.maxDispatches) are used, and it needs {wanted} more.",
    "预算不足：{limit} 次调度（council.maxDispatches）已用 {used} 次，还需要 {wanted} 次。",
)


class Books(Protocol):
    """What the controller does for a council."""

    def save(self, record: Record) -> None: ...

    def permit(self) -> None:
        """Raises `Abort` if no model may be called any more."""

    def tokens_left(self) -> int: ...

    def spend(self, usage: Usage) -> None: ...


@dataclass
class Clerk:
    record: Record
    targets: Mapping[Seat, Target]
    client: ModelClient
    books: Books
    redactor: Redactor
    toolbox: Toolbox | None
    untrusted: list[str] = field(default_factory=list)  # all that members have read, for the report's filter
    _short_of_room: set[Seat] = field(default_factory=set, init=False)
    _began: float = field(init=False)

    def __post_init__(self) -> None:
        self._began = time.monotonic() - self.record.seconds

    @property
    def seconds_left(self) -> float:
        return self._began + self.record.plan.seconds - time.monotonic()

    @property
    def can_afford_reading(self) -> bool:
        """What is read is paid for again in every later step, so reading gets a quarter of the tokens at most."""
        used = self.record.usage.total
        return 4 * used < used + self.books.tokens_left()

    def write(self, **changes: object) -> None:
        self.record = self.record.but(**changes, seconds=time.monotonic() - self._began)
        self.books.save(self.record)

    def require_dispatches(self, wanted: int) -> None:
        used, limit = self.record.member_dispatches, self.record.plan.max_dispatches
        if used + wanted > limit:
            raise Abort(_OUT_OF_DISPATCHES.format(used=used, limit=limit, wanted=wanted))

    def dispatch(self, seat: Seat, purpose: Purpose) -> None:
        self.books.permit()
        if seat.label != CHAIR:
            self.require_dispatches(1)
        entry = Dispatch(seat=seat.label, round=self.record.round, purpose=purpose)
        self.write(dispatches=(*self.record.dispatches, entry))

    async def ask(self, seat: Seat, request: Request) -> Completion:
        """One step of a dispatch that is already written down. Raises `ModelError` or `Abort`."""
        modest = request.but(max_tokens=self.record.plan.max_tokens)
        if seat not in self._short_of_room:
            try:
                return await self._call(seat, request)
            except ModelError as error:
                if error.cause or request == modest or not _ABOUT_ROOM.search(error.detail):
                    raise
            self._short_of_room.add(seat)
        return await self._call(seat, modest)

    async def _call(self, seat: Seat, request: Request) -> Completion:
        def before_call() -> None:
            self.books.permit()
            if tries.last_error and tries.last_error.transient:
                self.dispatch(seat, "retry")
            elif tries.last_error:
                tries.calls += 1  # it was refused for its form, and no model worked on it

        record = self.record
        retries = CHAIR_TRIES - record.chair_tries if seat.label == CHAIR else MAX_RETRIES - record.count(seat, "retry")
        # A pause is for calls that nobody asked for; here one member's failures would unseat its provider's others.
        # The extra second lets the council's own deadline come first.
        tries = Tries(1 + retries, self.seconds_left + 1, before_call, self._count, ignore_pause=True)
        return await self.client.complete(self.targets[seat], request, tries)

    def _count(self, usage: Usage) -> None:
        self.books.spend(usage)
        self.write(usage=self.record.usage + usage)
