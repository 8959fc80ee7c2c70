"""Finding the reviewer's verdict in whatever a model wrote. The verdict's JSON object is called a frame."""

import json
import re
from collections import deque

from companion.core.notes import Verdict
from companion.core.text import one_line, plain, shorten

# Decoding at every brace would take quadratic time, so both the attempts and their reach are bounded.
MAX_CANDIDATES = 200
MAX_FRAME_CHARS = 50_000
MAX_EVIDENCE_CHARS = 2000

_DECODER = json.JSONDecoder(strict=False)  # models put raw line breaks in strings
_OBJECT_START = re.compile(r'\{\s*+"')
_UP_TO_LAST_SEVERITY = re.compile(r'.*"severity"', re.IGNORECASE | re.DOTALL)
_MEANT_AS_JSON = re.compile(r"""\A(?:\{|\[\s*+[{"\]]|```json)|["'“]severity["'”]|\{\s*+severity""", re.IGNORECASE)

# A tag in quotes is being talked about, as when the code under review handles such tags.
_QUOTED_OR_TAG = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|`[^`\n]*+`|<(?P<slash>/?)think(?:ing)?>', re.IGNORECASE)
_CLOSING_TAG = re.compile(r"</think(?:ing)?>|\Z", re.IGNORECASE)

_FENCED = re.compile(r"^```\w*+\n((?:[^`]|`(?!``))*+)```", re.MULTILINE)
# Underscores are left alone, or `__init__` would lose its own.
_CODE_OR_EMPHASIS = re.compile(
    r"`(?P<code>[^`\n]++)`|(?<![A-Za-z0-9*/])(\*{1,3}+)(?=[\w`])(?P<stressed>[^*\n]++)(?<!\s)\2(?![A-Za-z0-9*/])"
)


def parse_verdict(text: str, *, prose_fallback: bool, max_note_chars: int, reasoning: str = "") -> Verdict | None:
    """The last valid frame, else the prose as a nit. Without an answer, a frame in the reasoning counts."""
    answer, thoughts = split_thinking(text)
    verdict = _last_frame(answer or f"{reasoning}\n{thoughts}")
    if verdict is None and prose_fallback:
        verdict = _rescue(answer)
    return verdict.but(note=shorten(verdict.note, max_note_chars)) if verdict else None


def split_thinking(text: str) -> tuple[str, str]:
    """Separate the answer from reasoning in `<think>` tags. Either tag may be missing."""
    answer: list[str] = []
    thoughts: list[str] = []
    start = position = 0
    while found := _QUOTED_OR_TAG.search(text, position):
        position = found.end()
        if found["slash"] is None:
            continue
        answer.append(text[start : found.start()])
        if found["slash"]:  # the chat template wrote the opening tag
            thoughts += answer
            answer.clear()
        elif closing := _CLOSING_TAG.search(text, position):
            thoughts.append(text[position : closing.start()])
            position = closing.end()
        start = position
    return "".join([*answer, text[start:]]).strip(), "\n".join(thoughts).strip()


def _last_frame(text: str) -> Verdict | None:
    reach = _UP_TO_LAST_SEVERITY.match(text)
    if reach is None:
        return None
    last, end = None, 0
    for candidate in deque(_OBJECT_START.finditer(text, 0, reach.end()), maxlen=MAX_CANDIDATES):
        start = candidate.start()
        if start < end:  # part of the frame just taken
            continue
        try:
            fields, length = _DECODER.raw_decode(text[start : start + MAX_FRAME_CHARS])
        except (ValueError, RecursionError):
            continue
        if verdict := _verdict(fields):
            last, end = verdict, start + length
    return last


def _verdict(frame: dict[str, object]) -> Verdict | None:
    fields = {name.lower(): plain(value).strip() for name, value in frame.items() if isinstance(value, str)}
    severity, note = fields.get("severity", "").lower(), fields.get("note")
    if severity == "none":
        return Verdict(severity="none")
    if severity in ("nit", "concern", "blocker") and note:
        return Verdict(severity=severity, note=note, evidence=fields.get("evidence", "")[:MAX_EVIDENCE_CHARS])
    return None


def _rescue(answer: str) -> Verdict | None:
    prose = plain(answer[:MAX_FRAME_CHARS]).strip()
    note = one_line(_without_markdown(_FENCED.sub(r"\1", prose)))
    if _MEANT_AS_JSON.search(prose) or note.startswith("{") or not any(map(str.isalnum, note)):
        return None
    if note.lower().removeprefix("severity:").strip(" .。") == "none":
        return Verdict(severity="none")
    return Verdict(severity="nit", note=note)


def _without_markdown(text: str) -> str:
    return _CODE_OR_EMPHASIS.sub(lambda pair: pair["code"] or _without_markdown(pair["stressed"]), text)
