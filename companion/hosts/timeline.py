"""Turning the rows of a host's record into events."""

from companion.core.events import Answer, Event, Gap, History, Prompt, ToolCall
from companion.hosts.commands import find_command


class Timeline:
    """Takes rows oldest first. The agent's words become the `say` of its next call or, if none follows, an answer."""

    def __init__(self) -> None:
        self.cwd = ""
        self._events: list[Event] = []
        self._rewound: list[Event] = []
        self._turn_starts: list[int] = []
        self._words: list[str] = []
        self._spoken_at = 0.0
        self._continued = False
        self._in_command = False

    @property
    def turns(self) -> int:
        return len(self._turn_starts)

    def add_prompt(self, text: str, at: float) -> None:
        self.end_answer()
        self._turn_starts.append(len(self._events))
        self._continued = False
        self._in_command = find_command(text) is not None
        self._add(Prompt(text=text, at=at))

    def add_words(self, text: str, at: float) -> None:
        if text.strip():
            self._words.append(text)
            self._spoken_at = at

    def take_words(self) -> str:
        spoken, self._words = "\n".join(self._words), []
        return spoken

    def add_call(self, call: ToolCall) -> None:
        # A call that the task guard denied never ran, and its result is our own note.
        if not (call.failed and "[advisor:todo]" in call.output[:100]):
            self._add(call)

    def add_gap(self) -> None:
        self._add(Gap())

    def end_answer(self) -> None:
        if spoken := self.take_words():
            self._add(Answer(text=spoken, continued=self._continued, at=self._spoken_at))

    def continue_turn(self) -> None:
        """A Stop hook sent the agent back to work."""
        self.end_answer()
        self._continued = True

    def rewind(self, kept_turns: int) -> None:
        if kept_turns < self.turns:
            self.end_answer()
            start = self._turn_starts[max(kept_turns, 0)]
            self._rewound += self._events[start:]
            del self._events[start:], self._turn_starts[max(kept_turns, 0) :]

    def history(self, *, cut: bool) -> History:
        self.end_answer()
        return History(events=tuple(self._events), rewound=tuple(self._rewound), cut=cut, cwd=self.cwd)

    def _add(self, event: Event) -> None:
        if not self._in_command:
            self._events.append(event)
