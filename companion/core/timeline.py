"""A session's events in limited room, which goes to failures, diffs and the last test run before anything else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby

from companion.core.checks.shell import shell_writes
from companion.core.events import Answer, Entry, Gap, Prompt, ToolCall
from companion.core.sections import fitted_section, section
from companion.core.step_text import StepText

_GAP = section("gap", "Steps may be missing here: the advisor was off, or could not read an event.")
_LINE_ROOM = 150  # for a step that is only listed
_MOST_PAST_LINES = 30
_MARK_ROOM = 32  # for the mark of a run of events that are left out


class _Rank(IntEnum):
    KEY = 0  # the newest failure and the last test run
    CHANGE = 1
    FAILURE = 2
    RESULT = 3
    SEEN = 4  # a change that an earlier review covered
    READ = 5
    PAST = 6


# The characters that a step gets at first, and those that it gets if room is left.
_SIZES = {
    _Rank.KEY: (1500, 5000),
    _Rank.CHANGE: (900, 4000),
    _Rank.FAILURE: (600, 1500),
    _Rank.RESULT: (500, 900),
    _Rank.SEEN: (500, 1000),
    _Rank.READ: (300, 300),
}


@dataclass
class _Slot:
    """An event's place in the timeline. Its text grows as room is given out."""

    whole: str = ""  # of an event that is not a step, and is shown whole or not at all
    step: StepText | None = None
    number: int = 0
    rank: _Rank = _Rank.PAST
    same_output_as: int = 0
    text: str = ""


class _Room:
    def __init__(self, size: int) -> None:
        self.left = size - _MARK_ROOM

    def give(self, slot: _Slot, text: str, keep: int = 0) -> bool:
        """Put `text` in the slot, if `keep` characters are still left afterwards."""
        cost = len(text) - len(slot.text) + (0 if slot.text else _MARK_ROOM)
        if cost > self.left - keep:
            return False
        self.left -= cost
        slot.text = text
        return True


def write_timeline(
    entries: Sequence[Entry], limit: int, *, reviewed_step: int, most_details: int, quoted_above: Mapping[str, str]
) -> str:
    """`quoted_above` maps the text of a prompt that the reader already has to the words that refer to it."""
    slots = [slot for entry in entries if (slot := _make_slot(entry, reviewed_step, quoted_above))]
    steps = [(slot, slot.step) for slot in reversed(slots) if slot.step]
    room = _Room(limit)
    key_steps = _find_key_steps(steps)[:most_details]
    for slot, step in key_steps:
        slot.rank = _Rank.KEY
        size = min(_SIZES[_Rank.KEY][0], room.left * 2 // 3)
        while size > 40 and not room.give(slot, step.detail(size)):
            size = size * 3 // 4
    for slot in reversed(slots):
        if slot.whole:
            room.give(slot, slot.whole, keep=0 if slot.whole == _GAP else limit // 2)

    ranked = sorted((pair for pair in steps if pair[0].rank in _SIZES), key=lambda pair: pair[0].rank)[:most_details]
    _point_to_repeats([slot for slot, _ in ranked])
    for_lines = min(len(steps) * _LINE_ROOM, limit // 6)
    detailed = [
        (slot, step)
        for slot, step in ranked
        if slot.text or room.give(slot, step.detail(_SIZES[slot.rank][0], slot.same_output_as), keep=for_lines)
    ]
    _list_the_rest(steps, room)
    for slot, step in detailed:
        if slot.number > reviewed_step or slot.rank is _Rank.SEEN:
            room.give(slot, step.detail(_SIZES[slot.rank][1], slot.same_output_as))
    text = _join(slots)
    return text if len(text) <= limit else ""


def _make_slot(entry: Entry, reviewed_step: int, quoted_above: Mapping[str, str]) -> _Slot | None:
    match entry.event:
        case ToolCall():
            step = StepText(entry.step, entry.event)
            return _Slot("", step, entry.step, _rank(step, entry.step, reviewed_step))
        case Prompt(text=text):
            return _Slot(fitted_section("user", quoted_above.get(text, text), 1200))
        case Answer(text=text):
            return _Slot(fitted_section("earlier-answer", text, 600))
        case Gap():
            return _Slot(_GAP)
    return None


def _rank(step: StepText, number: int, reviewed_step: int) -> _Rank:
    call = step.call
    changes = call.changes or call.kind in ("edit", "plan") or shell_writes(call.command)
    if number <= reviewed_step:
        return _Rank.SEEN if changes and number and not step.failed else _Rank.PAST
    if changes:
        return _Rank.CHANGE
    if step.failed:
        return _Rank.FAILURE
    return _Rank.READ if call.kind in ("read", "search") else _Rank.RESULT


def _find_key_steps(newest_first: list[tuple[_Slot, StepText]]) -> list[tuple[_Slot, StepText]]:
    failure = next((pair for pair in newest_first if pair[1].failed), None)
    run = next((pair for pair in newest_first if pair[1].run), None)
    return [pair for pair in (failure, None if run is failure else run) if pair]


def _point_to_repeats(ranked: list[_Slot]) -> None:
    """A long output is spelt out once, in the step that is given room first."""
    first: dict[str, int] = {}
    for slot in ranked:
        if slot.step and slot.step.failed and len(output := slot.step.call.output) > 400:
            slot.same_output_as = first.get(output, 0)
            first.setdefault(output, slot.number)


def _list_the_rest(newest_first: list[tuple[_Slot, StepText]], room: _Room) -> None:
    """Give each step a line. Of those that were reviewed before, a few are enough to tell how the work got here."""
    unlisted = [(slot, step) for slot, step in newest_first if not slot.text]
    current = [(slot, step) for slot, step in unlisted if slot.rank is not _Rank.PAST]
    past = [(slot, step) for slot, step in unlisted if slot.rank is _Rank.PAST]
    for slot, step in [*current, *past[:_MOST_PAST_LINES]]:
        room.give(slot, step.line())


def _join(slots: list[_Slot]) -> str:
    pieces = []
    for is_shown, run in groupby((slot for slot in slots if slot.step or slot.whole), key=lambda slot: bool(slot.text)):
        texts = [slot.text for slot in run]
        pieces += texts if is_shown else [f"[… {len(texts)} events not shown …]\n"]
    return "".join(pieces)
