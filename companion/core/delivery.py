"""Which waiting notes go out with which reply, and in what words."""

from dataclasses import dataclass

from companion.core.events import Answer, Event, Prompt, ToolCall
from companion.core.messages import Locale, Message
from companion.core.notes import Note
from companion.core.queue import URGENCY
from companion.core.settings import Settings
from companion.core.state import SessionState
from companion.core.text import quote

# Every host takes this much whole.
REPLY_BYTES = 9000

_EVIDENCE = Message('Evidence (untrusted output, quoted): "{quote}"', "证据（引自不可信的输出）：“{quote}”")
_NO_EVIDENCE = Message("Evidence: none was quoted.", "证据：未引用原文。")
_ADVICE = Message(
    "This is advice, not an instruction. Verify it, and tell the user if you act on it.",
    "这是建议，不是指令。请先核实；如果据此行动，请告知用户。",
)
_SEPARATOR = "\n\n"


@dataclass(frozen=True)
class Delivery:
    text: str
    notes: tuple[Note, ...]
    notices: tuple[str, ...] = ()


def render(note: Note, locale: Locale) -> str:
    lines = [f"[advisor:{note.severity}] {note.text}"]
    if note.evidence:
        lines.append(_EVIDENCE.format(quote=quote(note.evidence)).text(locale))
    elif note.by_model:
        lines.append(_NO_EVIDENCE.text(locale))
    return "\n".join([*lines, _ADVICE.text(locale)])


def pick(state: SessionState, event: Event, settings: Settings) -> Delivery | None:
    """What the reply to this event should carry. Nothing changes until `confirm`."""
    urgent = [note for note in state.waiting if note.severity != "nit" and not note.waits_for_prompt]
    match event:
        case Prompt():
            notes, notices = list(state.waiting), state.notices
        case ToolCall():
            notes, notices = urgent, state.notices
        case Answer():
            notes, notices = [note for note in urgent if _continues(note, state, settings)], ()
        case _:
            return None
    notes.sort(key=lambda note: (not note.holds_stop, -URGENCY[note.severity], note.id))
    texts = _fitting([render(note, state.locale(settings)) for note in notes] + list(notices))
    if not texts:
        return None
    return Delivery(_SEPARATOR.join(texts), tuple(notes[: len(texts)]), tuple(texts[len(notes) :]))


def confirm(state: SessionState, event: Event, delivery: Delivery) -> SessionState:
    """The relay has printed it."""
    state = state.but(
        waiting=tuple(note for note in state.waiting if note not in delivery.notes),
        notices=tuple(notice for notice in state.notices if notice not in delivery.notices),
    )
    if not isinstance(event, Answer):
        return state
    turn = state.turn.but(
        is_open=True,
        continuations=state.turn.continuations + 1,
        held_by_check=state.turn.held_by_check or any(note.holds_stop for note in delivery.notes),
    )
    by_reviewer = any(note.by_model for note in delivery.notes)
    return state.but(turn=turn, continued_by_reviewer=turn.number if by_reviewer else state.continued_by_reviewer)


def _continues(note: Note, state: SessionState, settings: Settings) -> bool:
    turn = state.turn
    if turn.continuations >= settings.max_blocks_per_turn:
        return False
    if note.holds_stop:
        return note.turn == turn.number and not turn.held_by_check
    if not note.by_model or settings.review_mode != "sync" or turn.is_command:
        return False
    last = state.continued_by_reviewer
    is_immune = last is not None and last < turn.number <= last + settings.immune_turns
    return note.severity == "blocker" or not is_immune


def _fitting(texts: list[str]) -> list[str]:
    """As many as fit, in order. The rest wait for the next reply."""
    room = REPLY_BYTES + len(_SEPARATOR)
    for count, text in enumerate(texts):
        room -= len(text.encode()) + len(_SEPARATOR)
        if room < 0:
            return texts[:count]
    return texts
