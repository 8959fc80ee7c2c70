"""Councils: a summary of each for screens, the record that a resume needs, and reports too long for a reply."""

import contextlib
import hashlib
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from companion.core.frozen import Frozen
from companion.core.messages import Message
from companion.store.database import Database
from companion.system.files import private_dir, write_atomic

MAX_BYTES = 32 * 2**20  # of all councils, report files included

State = Literal["running", "done", "aborted", "cancelled", "interrupted"]


class Summary(Frozen):
    id: str
    session: str  # empty if it belongs to none
    at: float
    state: State  # stays "running" after a crash
    round: int
    rounds: int
    done: int  # members who have answered in this round
    total: int
    progress: Message
    report: str = ""


class Councils:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._folder = database.path.parent / "councils"

    def add(self, summary: Summary, record: bytes) -> None:
        self._database.execute(
            "INSERT INTO councils (id, session_id, at, summary, checksum, record) VALUES (?, ?, ?, ?, ?, ?)",
            *(summary.id, summary.session, summary.at, summary.model_dump_json(), _checksum(record), record),
        )

    def update(self, summary: Summary, record: bytes) -> None:
        """A council that was erased meanwhile stays erased."""
        self._database.execute(
            "UPDATE councils SET summary = ?, checksum = ?, record = ? WHERE id = ?",
            *(summary.model_dump_json(), _checksum(record), record, summary.id),
        )

    def has(self, council_id: str) -> bool:
        return self._database.execute("SELECT 1 FROM councils WHERE id = ?", council_id).fetchone() is not None

    def record(self, council_id: str) -> bytes | None:
        """None unless it is there, and just as it was written."""
        query = "SELECT CAST(record AS BLOB), checksum FROM councils WHERE id = ?"
        row = self._database.execute(query, council_id).fetchone()
        return row[0] if row and _checksum(row[0]) == row[1] else None

    def latest(self, limit: int, session_id: str | None = None) -> list[Summary]:
        """Newest first, without those that can't be read."""
        query = "SELECT summary FROM councils WHERE session_id = coalesce(?, session_id) ORDER BY rowid DESC LIMIT ?"
        found = []
        for (summary,) in self._database.execute(query, session_id, limit):
            with contextlib.suppress(ValidationError):
                found.append(Summary.model_validate_json(summary))
        return found

    def write_report(self, council_id: str, report: str) -> Path:
        private_dir(self._folder)
        write_atomic(path := self._report_file(council_id), report.encode())
        return path

    def trim(self) -> None:
        """Delete the oldest councils past the size limit, and every report file whose council is gone."""
        sizes = {file: file.stat().st_size for file in self._folder.glob("*council-*")}
        query = "SELECT id, length(CAST(summary AS BLOB)) + length(record) FROM councils ORDER BY rowid DESC"
        used = 0
        for council_id, size in self._database.execute(query).fetchall():
            used += size + sizes.get(self._report_file(council_id), 0)
            if used > MAX_BYTES:
                self._database.execute("DELETE FROM councils WHERE id = ?", council_id)
            else:
                sizes.pop(self._report_file(council_id), None)
        for file in sizes:
            with contextlib.suppress(PermissionError):  # Windows keeps a file that is open; the next trim takes it
                file.unlink(missing_ok=True)

    def _report_file(self, council_id: str) -> Path:
        return self._folder / f"council-{council_id}.md"


def _checksum(record: bytes) -> str:
    return hashlib.sha256(record).hexdigest()
