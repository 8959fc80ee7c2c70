"""A past session, run through the same pipeline as a live one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from companion.core import delivery, pipeline
from companion.core.checkpoints import Trigger
from companion.core.events import Answer, Entry, Event
from companion.core.intake import admit
from companion.core.material import JOURNAL_WINDOW, gather, prompts_of
from companion.core.notes import Note
from companion.core.packet import Material
from companion.core.redaction import Redactor
from companion.core.settings import Settings
from companion.core.state import Effects, SessionState


@dataclass
class Moment:
    """The session just after one event. It holds until the replay moves on."""

    settings: Settings
    entries: Sequence[Entry]
    state: SessionState
    effects: Effects

    @property
    def entry(self) -> Entry:
        return self.entries[-1]

    @property
    def notes(self) -> list[Note]:
        return self.effects.raised

    @property
    def review(self) -> Trigger | None:
        return self.effects.review

    def material(self) -> Material:
        recent = self.entries[-JOURNAL_WINDOW:]
        return gather(self.state, recent, prompts_of(self.entries), {}, self.review or "stop", self.settings)

    def accept(self, review: pipeline.Review) -> Effects:
        """Take in the verdict of the review that this moment asked for."""
        self.state, effects = pipeline.accept(self.state, review, (), self.settings)
        return effects


def replay(
    events: Iterable[Event], settings: Settings, redactor: Redactor, cwd: str = "", *, with_reviewer: bool = True
) -> Iterator[Moment]:
    around = pipeline.Surroundings(settings, cwd, reviewer="ready" if with_reviewer else "absent")
    state = SessionState()
    entries: list[Entry] = []
    for raw in events:
        event = admit(raw, redactor)
        state, effects = pipeline.step(state, event, around)
        entries.append(Entry(turn=state.turn.number, step=state.step, event=event))
        moment = Moment(settings, entries, state, effects)
        yield moment
        state = moment.state
        # The past can't be continued, so whatever an answer raised goes out with the next prompt.
        if not isinstance(event, Answer) and (due := delivery.pick(state, event, settings)):
            state = delivery.confirm(state, event, due)
