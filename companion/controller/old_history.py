"""The JavaScript zcode-advisor's history file, read as notes."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from companion.core.messages import Message, UserError
from companion.core.notes import Note, Severity
from companion.core.text import one_line, plain, shorten
from companion.hosts.fields import Fields, decode, identifier, integer, moment, text

SOURCE = "zcode-advisor 0.2"
MAX_BYTES = 16 * 2**20
MAX_LINES = 2000  # it kept 500 itself

_NOTE_CHARS, _ID_CHARS = 4000, 200

_UNREADABLE = Message("The old history in {path} was not imported: {cause}", "未导入 {path} 中的旧历史记录：{cause}")
_TOO_LARGE = Message("it is larger than 16 MB", "文件超过 16 MB")
_TRY_AGAIN = Message(
    "Correct that and run `zcode-advisor install`, or move the file away.",
    "请处理后运行 `zcode-advisor install`，或将该文件移走。",
)


@dataclass
class OldNote:
    session: str
    at: float
    note: Note
    status: str


@dataclass
class OldHistory:
    notes: list[OldNote] = field(default_factory=list)
    skipped: int = 0  # lines that are damaged, or older than the last `MAX_LINES`


def read(file: Path, redact: Callable[[str], str]) -> OldHistory:
    lines, saved_at = _lines(file)
    history = OldHistory(skipped=len(lines[:-MAX_LINES]))
    queues: defaultdict[str, list[OldNote]] = defaultdict(list)
    for row in map(decode, lines[-MAX_LINES:]):
        session = shorten(redact(one_line(identifier(row.get("sessionId")))), _ID_CHARS) or "unknown"
        event, note = text(row.get("event")), _note(row, redact)
        at = moment(row.get("ts"))
        if note:
            # One that was still queued will never be delivered now.
            status = {"delivered": "delivered", "dropped:queue_overflow": "queue_overflow"}.get(event, "interrupted")
            history.notes.append(OldNote(session, at if 0 < at < 2**32 else saved_at, note, status))
            if event == "queued":
                queues[session].append(history.notes[-1])
        elif event == "delivered":
            count = integer(row.get("count"))
            for waiting in queues[session][:count]:
                waiting.status = "delivered"
            del queues[session][:count]
        elif event in ("", "queued"):
            history.skipped += 1
    return history


def _note(row: Fields, redact: Callable[[str], str]) -> Note | None:
    """A delivery with a count repeats the notes that were queued before."""
    severity, words = text(row.get("severity")).strip().lower(), plain(text(row.get("note"))).strip()
    if severity not in ("nit", "concern", "blocker") or not words or row.get("count"):
        return None
    return Note(
        severity=cast(Severity, severity), text=shorten(redact(words), _NOTE_CHARS), source=SOURCE, by_model=True
    )


def _lines(file: Path) -> tuple[list[str], float]:
    """And when the file was last written."""
    cause: Message | str = _TOO_LARGE
    try:
        if (found := file.stat()).st_size <= MAX_BYTES:
            content = file.read_bytes()
            # Not `splitlines`: a note may hold U+2028, which JavaScript does not escape.
            lines = content.decode(json.detect_encoding(content), "replace").split("\n")
            return [line for line in lines if line.strip()], found.st_mtime
    except OSError as error:
        cause = error.strerror or str(error)
    raise UserError("history_not_imported", _UNREADABLE.format(path=file, cause=cause), _TRY_AGAIN)
