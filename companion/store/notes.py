"""Every note that was raised, and what became of it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from companion.core.notes import Note
from companion.store.database import Database, revive

_BATCH = 25
_NEWEST_FIRST = "ORDER BY at DESC, id DESC"
_WORDS = " || ' ' || ".join(f"json_extract(note, '$.{name}')" for name in ("text", "evidence", "source"))
_HOLDS = f"instr(lower({_WORDS} || ' ' || session_id), lower(?))"


@dataclass(frozen=True)
class StoredNote:
    id: int
    session_id: str
    at: float
    status: str  # waiting, delivered, dismissed, or the reason that it was dropped
    is_read: bool
    note: Note


class Notes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, session_id: str, note: Note, at: float, status: str = "waiting", *, is_read: bool = False) -> None:
        self._database.execute(
            "INSERT INTO notes (session_id, at, status, is_read, note) VALUES (?, ?, ?, ?, ?)",
            session_id,
            at,
            status,
            is_read,
            note.model_dump_json(),
        )

    def mark(self, session_id: str, note: Note, status: str) -> None:
        """Numbers start again when a session that was pruned comes back, so the newest of that number is meant."""
        self._database.execute(
            """UPDATE notes SET status = ? WHERE id = (
                SELECT id FROM notes WHERE session_id = ? AND json_extract(note, '$.id') = ? ORDER BY id DESC LIMIT 1
            )""",
            status,
            session_id,
            note.id,
        )

    def mark_dismissed(self, stored_id: int) -> None:
        self._database.execute("UPDATE notes SET status = 'dismissed', is_read = 1 WHERE id = ?", stored_id)

    def mark_read(self, session_id: str) -> None:
        self._database.execute("UPDATE notes SET is_read = 1 WHERE session_id = ? AND NOT is_read", session_id)

    def get(self, stored_id: int) -> StoredNote | None:
        return next(iter(self._select("WHERE id = ?", stored_id)), None)

    def latest(self, limit: int, session_id: str | None = None) -> list[StoredNote]:
        """Newest first."""
        return [note for batch in self.batches(limit, session_id) for note in batch]

    def batches(self, limit: int, session_id: str | None = None, search: str = "") -> Iterator[list[StoredNote]]:
        """As `latest`, a little work at a time. `search` is plain text, in words, evidence, source or session."""
        where, values = ("WHERE session_id = ?", [session_id]) if session_id else ("", [])
        query = f"SELECT id FROM notes {where} {_NEWEST_FIRST} LIMIT ?"
        ids = [number for (number,) in self._database.execute(query, *values, -1 if search else limit)]
        for start in range(0, len(ids), _BATCH):
            among = json.dumps(ids[start : start + _BATCH])
            clause = f"WHERE id IN (SELECT value FROM json_each(?)) AND (? = '' OR {_HOLDS}) {_NEWEST_FIRST} LIMIT ?"
            yield (batch := self._select(clause, among, search, search, limit))
            if not (limit := limit - len(batch)):
                return

    def counts(self, session_id: str) -> dict[str, int]:
        """By status, and `unread`: what the user has not seen, task guard notices and dropped notes aside."""
        rows = self._database.execute(
            """SELECT status, count(*), sum(NOT is_read AND json_extract(note, '$.severity') != 'todo')
            FROM notes WHERE session_id = ? GROUP BY status""",
            session_id,
        ).fetchall()
        unread = sum(count for status, _, count in rows if status in ("waiting", "delivered"))
        return {"waiting": 0, "delivered": 0, **{status: count for status, count, _ in rows}, "unread": unread}

    def _select(self, clause: str, *values: object) -> list[StoredNote]:
        rows = self._database.execute(f"SELECT id, session_id, at, status, is_read, note FROM notes {clause}", *values)
        return [
            StoredNote(number, session_id, at, status, bool(is_read), revive(Note.model_validate_json, note))
            for number, session_id, at, status, is_read, note in rows
        ]
