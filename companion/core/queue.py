"""The notes that wait for a session: which get in, and which fall out before they are delivered."""

from companion.core.events import ToolCall
from companion.core.notes import Note
from companion.core.settings import Settings
from companion.core.state import Effects, SessionState
from companion.core.vetting import outdates

URGENCY = {"nit": 0, "todo": 1, "concern": 2, "blocker": 3}

REMEMBERED_NOTES = 12
REMEMBERED_KEYS = 200
REMEMBERED_TURNS = 4


def enqueue(state: SessionState, note: Note, settings: Settings, effects: Effects) -> SessionState:
    """Number a note and let it wait, within the caps."""
    if note.key in state.raised_keys or (note.key and any(note.key == old.key for old in state.dismissed)):
        return state
    if note.severity != "todo":  # the task guard has a cap of its own
        count = state.notes_by_turn.get(note.turn, 0)
        # Lesser notes earlier in the turn must not silence a false success, which holds Stop only once anyway.
        if count >= settings.max_notes_per_turn and not note.holds_stop:
            effects.caps.append("maxNotesPerTurn")
            if not (lesser := _lesser_than(note, state)):
                effects.dropped.append(("budget", None))
                return state
            state, count = drop(state, [lesser], "budget", effects), count - 1
        recent = {turn: n for turn, n in state.notes_by_turn.items() if turn > state.turn.number - REMEMBERED_TURNS}
        state = state.but(notes_by_turn=recent | {note.turn: count + 1})
    if note.severity == "blocker" and state.blockers >= settings.max_blockers_per_session:
        effects.caps.append("maxBlockersPerSession")
        note = note.but(severity="concern")

    note = note.but(id=state.last_note_id + 1)
    effects.raised.append(note)
    state = state.but(
        last_note_id=note.id,
        raised_keys=(*state.raised_keys, note.key)[-REMEMBERED_KEYS:] if note.key else state.raised_keys,
        waiting=(*state.waiting, note),
        said=state.said if note.severity == "todo" else (*state.said, note)[-REMEMBERED_NOTES:],
        blockers=state.blockers + (note.severity == "blocker"),
    )
    by_worth = sorted(state.waiting, key=lambda n: (n.holds_stop, URGENCY[n.severity], n.id))
    return drop(state, by_worth[: -settings.pending_notes_cap], "queue_overflow", effects)


def _lesser_than(note: Note, state: SessionState) -> Note | None:
    """A note of the same turn that the agent has not had yet, and that can give up its place."""
    rivals = (old for old in state.waiting if old.turn == note.turn and old.severity != "todo" and not old.holds_stop)
    least = min(rivals, key=lambda old: URGENCY[old.severity], default=None)
    return least if least and URGENCY[least.severity] < URGENCY[note.severity] else None


def drop_stale(state: SessionState, call: ToolCall, effects: Effects) -> SessionState:
    def is_stale(note: Note) -> bool:
        return call.todos is not None if note.severity == "todo" else outdates(call, note)

    return drop(state, [note for note in state.waiting if is_stale(note)], "stale", effects)


def drop(state: SessionState, notes: list[Note], reason: str, effects: Effects) -> SessionState:
    """The agent never heard these, so they are forgotten and may be raised again."""
    if not notes:
        return state
    effects.dropped.extend((reason, note) for note in notes)
    return state.but(
        waiting=tuple(note for note in state.waiting if note not in notes),
        said=tuple(note for note in state.said if note not in notes),
    )


def dismiss(state: SessionState, note: Note) -> SessionState:
    return state.but(
        waiting=tuple(other for other in state.waiting if other.id != note.id),
        dismissed=(*state.dismissed, note)[-REMEMBERED_NOTES:],
    )


def tell_once(state: SessionState, key: str, notice: str) -> SessionState:
    if key in state.told:
        return state
    return state.but(told=(*state.told, key)[-REMEMBERED_KEYS:], notices=(*state.notices, notice)[-REMEMBERED_NOTES:])
