"""What a review is made from: the journal, completed from the host's own history."""

from collections.abc import Callable, Mapping, Sequence

from companion.core.checkpoints import Trigger
from companion.core.events import Answer, Entry, Event, Gap, History, Prompt, ToolCall
from companion.core.packet import Material
from companion.core.settings import Settings
from companion.core.state import SessionState
from companion.core.text import one_line

JOURNAL_WINDOW = 400

Admit = Callable[[Event], Event]


def gather(
    state: SessionState,
    entries: Sequence[Entry],
    prompts: Sequence[str],
    guidance: Mapping[str, str],
    trigger: Trigger,
    settings: Settings,
) -> Material:
    return Material(
        entries=entries,
        first_prompt=prompts[0] if prompts else "",
        latest_prompt=prompts[-1] if prompts else "",
        reviewed_step=state.reviewed_step,
        notes=sorted({*state.said, *state.dismissed}, key=lambda note: note.id),
        guidance=guidance,
        trigger=trigger,
        locale=state.locale(settings),
    )


def prompts_of(entries: Sequence[Entry]) -> list[str]:
    return [entry.event.text for entry in entries if isinstance(entry.event, Prompt)]


def complete(entries: Sequence[Entry], history: History, admit: Admit, *, may_add: bool) -> list[Entry]:
    """Take out what the user rewound and fill in what hooks lack. A hook's own data always stands.

    `may_add` is false for a session that was ever switched off, since the history holds that time too.
    """
    entries = _without_rewound(entries, history, admit)
    recorded = {event.call_id: event for event in history.events if isinstance(event, ToolCall) and event.call_id}
    start = _start_of_journal(entries, history, admit)
    unseen = _unseen_calls(entries, history.events[start:]) if may_add else {}
    completed = [Entry(turn=0, step=0, event=admit(event)) for event in _earlier(history, start) if may_add]
    for entry in entries:
        call = entry.event
        if isinstance(call, ToolCall) and (twin := recorded.get(call.call_id)):
            if completed and isinstance(completed[-1].event, Gap):
                twin = twin.but(say="")  # it may have been said while the advisor was off
            completed += [Entry(turn=entry.turn, step=0, event=admit(event)) for event in unseen.pop(call.call_id, [])]
            entry = entry.but(event=_filled(call, twin, admit))
        completed.append(entry)
    return completed


def _earlier(history: History, start: int) -> list[Event]:
    """The last events before the journal begins, and the prompt that began it all."""
    earlier = history.events[:start]
    old, recent = earlier[:-JOURNAL_WINDOW], earlier[-JOURNAL_WINDOW:]
    return [*[event for event in old if isinstance(event, Prompt)][:1], *recent]


def _filled(call: ToolCall, twin: ToolCall, admit: Admit) -> ToolCall:
    if twin.say and not call.say:
        said = admit(ToolCall(tool=twin.tool, say=twin.say))
        assert isinstance(said, ToolCall)
        call = call.but(say=said.say)
    if call.exit_code is None and twin.exit_code is not None:
        call = call.but(exit_code=twin.exit_code, failed=call.failed or twin.failed)
    return call


def _identity(event: Event, admit: Admit | None = None) -> tuple[str, str]:
    """Hooks give prompts and answers no id, so those are known by how they begin."""
    if isinstance(event, ToolCall):
        return event.type, event.call_id
    event = admit(event) if admit else event
    return event.type, one_line(event.text[:2000])[:300] if isinstance(event, Prompt | Answer) else ""


def _without_rewound(entries: Sequence[Entry], history: History, admit: Admit) -> Sequence[Entry]:
    if not history.rewound:
        return entries
    gone = {_identity(event, admit) for event in history.rewound} - {_identity(e, admit) for e in history.events}
    gone.discard(("call", ""))
    turns = {entry.turn for entry in entries if isinstance(entry.event, Prompt) and _identity(entry.event) in gone}
    return [entry for entry in entries if entry.turn not in turns and _identity(entry.event) not in gone]


def _start_of_journal(entries: Sequence[Entry], history: History, admit: Admit) -> int:
    """How many of the history's events came before the first of `entries`."""
    if not entries:
        return 0
    calls = {entry.event.call_id for entry in entries if isinstance(entry.event, ToolCall)}
    first_call = next(
        (n for n, event in enumerate(history.events) if isinstance(event, ToolCall) and event.call_id in calls),
        len(history.events),
    )
    first = entries[0].event
    for index in reversed(range(min(first_call + 1, len(history.events)))):
        event = history.events[index]
        if event.type == first.type and _identity(event, admit) == _identity(first):
            return index
    return sum(0 < event.at < first.at for event in history.events[:first_call])


def _unseen_calls(entries: Sequence[Entry], events: Sequence[Event]) -> dict[str, list[Event]]:
    """Calls that fired no hook, such as denied ones, by the journalled call that follows them in their turn."""
    seen = {entry.event.call_id for entry in entries if isinstance(entry.event, ToolCall)}
    unseen: dict[str, list[Event]] = {}
    before: list[Event] = []
    for event in events:
        if not isinstance(event, ToolCall):
            before = []
        elif event.call_id in seen:
            unseen[event.call_id], before = before, []
        else:
            before.append(event)
    return unseen
