"""All that is written down about a council. It is enough to go on after a crash, and holds no key."""

from typing import Literal

from companion.core.frozen import Frozen
from companion.core.messages import Locale, Message
from companion.providers.conversation import Usage

CHAIR = "chair"
CHAIR_TRIES = 2
_LEAST_ROOM = 8192  # a full turn in Chinese, with some reasoning before it

Purpose = Literal["turn", "retry", "repair"]


class Seat(Frozen):
    label: str  # all that the other models learn of it: a letter, or `CHAIR`
    provider: str
    host: str
    model: str
    variant: str = ""

    @property
    def name(self) -> str:
        return f"{self.model} ({', '.join(filter(None, (self.provider, self.variant)))})"


class Plan(Frozen):
    """What is fixed when a council starts. Its text is redacted."""

    id: str
    at: float
    session: str = ""
    is_sessions_own: bool = False  # False if the two only share a folder
    question: str
    digest: str = ""
    project: str = ""  # empty: members get no tools
    locale: Locale
    members: tuple[Seat, ...]
    chair: Seat
    rounds: int
    quorum: int
    max_dispatches: int
    seconds: float
    max_tokens: int  # as the settings have it

    @property
    def room(self) -> int:
        """The output tokens that a call asks for."""
        return max(self.max_tokens, _LEAST_ROOM)


class Dispatch(Frozen):
    seat: str
    round: int
    purpose: Purpose


class Statement(Frozen):
    """The final text of a member's turn."""

    seat: str
    round: int
    text: str


class Loss(Frozen):
    seat: str
    round: int
    why: Message


class Record(Frozen):
    plan: Plan
    round: int = 1  # one more than the plan has while the chair writes
    dispatches: tuple[Dispatch, ...] = ()
    statements: tuple[Statement, ...] = ()
    losses: tuple[Loss, ...] = ()
    usage: Usage = Usage()
    seconds: float = 0
    has_ended: bool = False

    @property
    def seated(self) -> list[Seat]:
        lost = {loss.seat for loss in self.losses}
        return [seat for seat in self.plan.members if seat.label not in lost]

    @property
    def awaited(self) -> list[Seat]:
        """The members whose turn in this round is still to come."""
        answered = {statement.seat for statement in self.said_in(self.round)}
        return [seat for seat in self.seated if seat.label not in answered] if self.round <= self.plan.rounds else []

    @property
    def chair_tries(self) -> int:
        return sum(dispatch.seat == CHAIR for dispatch in self.dispatches)

    @property
    def member_dispatches(self) -> int:
        return len(self.dispatches) - self.chair_tries

    def said_in(self, number: int) -> list[Statement]:
        return sorted((said for said in self.statements if said.round == number), key=lambda said: said.seat)

    def count(self, seat: Seat, purpose: Purpose) -> int:
        """How many such dispatches the seat has had in this round."""
        return self.dispatches.count(Dispatch(seat=seat.label, round=self.round, purpose=purpose))
