"""The input of one review.

What stays the same all session comes first, and is cut by the limit alone, so that a provider's cache applies.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from companion.core import reviewer_prompt
from companion.core.checkpoints import Trigger
from companion.core.events import Answer, Entry
from companion.core.messages import Locale
from companion.core.notes import Note
from companion.core.sections import fitted_section, recut
from companion.core.settings import Settings
from companion.core.text import one_line, shorten
from companion.core.timeline import write_timeline

_GUIDANCE_LIMIT = 6000
_NOTES_LIMIT = 3000
_LEAST_LOG = 1200  # a user's own system prompt is cut before it leaves less than this
_NOT_EVIDENCE = re.compile(r"<log:notes-already-given>[^<]*+(?:<(?!/log:)[^<]*+)*+|</?log:[a-z-]++>|^Now: .*+\Z", re.M)


@dataclass(frozen=True)
class Material:
    entries: Sequence[Entry]  # oldest first
    first_prompt: str = ""
    latest_prompt: str = ""
    reviewed_step: int = 0  # steps up to this one were in an earlier review
    notes: Sequence[Note] = ()  # what checks found and what was already said
    guidance: Mapping[str, str] = field(default_factory=dict)  # the project's own, by file name
    trigger: Trigger = "stop"
    locale: Locale = "en"  # of the note


@dataclass(frozen=True)
class Packet:
    system: str
    user: str

    @property
    def record(self) -> str:
        """The part of the input that a note may quote: not what we say to the reviewer, nor earlier notes."""
        return _NOT_EVIDENCE.sub("", self.user)


def build_packet(material: Material, settings: Settings) -> Packet:
    limit = settings.max_context_chars
    built_in = reviewer_prompt.FULL if limit >= 4 * len(reviewer_prompt.FULL) else reviewer_prompt.BRIEF
    system = recut(settings.system_prompt if settings.system_prompt.strip() else built_in, limit - _LEAST_LOG, 0.5)
    closing = f"Now: {reviewer_prompt.OCCASIONS[material.trigger]} {reviewer_prompt.LANGUAGES[material.locale]}"
    if settings.system_prompt.strip():
        closing += f" Reply with JSON: {reviewer_prompt.FRAME}"
    log = _write_log(material, limit - len(system), len(closing), settings.max_delta_messages)
    return Packet(system, log + closing)


def digest(material: Material, limit: int) -> str:
    """The session in brief, in at most `limit` characters, for a reader who has seen none of it."""
    return _write_log(replace(material, reviewed_step=0), limit, 0, Settings().max_delta_messages)


def _write_log(material: Material, room: int, reserved: int, most_details: int) -> str:
    first, latest = material.first_prompt or material.latest_prompt, material.latest_prompt
    entries, answer = material.entries, ""
    if entries and isinstance(last := entries[-1].event, Answer):
        entries, answer = entries[:-1], last.text.strip() or "(no text was recorded)"
    is_tight = room < 5000

    opening = "" if is_tight else _write_guidance(material.guidance, min(room // 8, _GUIDANCE_LIMIT))
    opening += fitted_section("first-request", first, room // 5)
    if latest != first:
        opening += fitted_section("latest-request", latest, room // 5)
    ending = fitted_section("answer", answer, room // 6)
    ending += _write_notes(material.notes, min(room // 10, _NOTES_LIMIT))
    timeline = write_timeline(
        entries,
        room - reserved - len(opening) - len(ending),
        reviewed_step=material.reviewed_step,
        most_details=most_details,
        quoted_above={latest: "(the latest request)", first: "(the first request)"},
    )
    return opening + timeline + ending


def _write_guidance(guidance: Mapping[str, str], limit: int) -> str:
    # CLAUDE.md is often a copy of AGENTS.md, or a link to it. Short files go first and leave their room to long ones.
    names = {text.strip(): name for name, text in sorted(guidance.items(), reverse=True) if text.strip()}
    written = ""
    for index, text in enumerate(sorted(names, key=len)):
        share = (limit - len(written)) // (len(names) - index)
        written += fitted_section("project-guidance", f"{names[text]}:\n{text}", share, head_share=0.8)
    return written


def _write_notes(notes: Sequence[Note], limit: int) -> str:
    lines = [
        f"- {note.severity} at step {note.step}, by {'a reviewer' if note.by_model else f'the check {note.source}'}: "
        + shorten(one_line(note.text), 300)
        for note in notes[-12:]
    ]
    return fitted_section("notes-already-given", "\n".join(lines), limit, head_share=0)
