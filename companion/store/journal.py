"""What happened in each session, and what the reviewer was last sent about it."""

from collections.abc import Iterator
from contextlib import closing
from itertools import takewhile

from companion.core.events import Entry
from companion.core.frozen import Frozen
from companion.store.database import Database, revive


class Sent(Frozen):
    session: str
    at: float
    host: str  # that it went to
    model: str
    system: str
    user: str


class Journal:
    def __init__(self, database: Database) -> None:
        self._database = database

    def has(self, event_id: str) -> bool:
        return self._database.execute("SELECT 1 FROM journal WHERE event_id = ?", event_id).fetchone() is not None

    def append(self, session_id: str, event_id: str, entry: Entry) -> None:
        self._database.execute(
            "INSERT INTO journal (event_id, session_id, at, type, entry) VALUES (?, ?, ?, ?, ?)",
            event_id,
            session_id,
            entry.event.at,
            entry.event.type,
            entry.model_dump_json(exclude_none=True),
        )

    def recent(self, session_id: str, limit: int) -> Iterator[Entry]:
        """The latest entries, after the session's first and latest prompts if those are older.

        They are read now and parsed on demand, which another thread may do.
        """
        rows = self._database.execute(
            """SELECT entry FROM journal WHERE position IN (
                SELECT * FROM (SELECT position FROM journal WHERE session_id = ? ORDER BY position DESC LIMIT ?)
                UNION SELECT min(position) FROM journal WHERE session_id = ? AND type = 'prompt'
                UNION SELECT max(position) FROM journal WHERE session_id = ? AND type = 'prompt'
            ) ORDER BY position""",
            *(session_id, limit, session_id, session_id),
        ).fetchall()
        return (revive(Entry.model_validate_json, entry) for (entry,) in rows)

    def after(self, session_id: str, step: int, limit: int) -> list[Entry]:
        """The latest entries that came with or after the next step, newest first."""
        query = "SELECT entry FROM journal WHERE session_id = ? ORDER BY position DESC LIMIT ?"
        with closing(self._database.execute(query, session_id, limit)) as rows:
            entries = (revive(Entry.model_validate_json, entry) for (entry,) in rows)
            return list(takewhile(lambda entry: entry.step > step, entries))

    def keep_sent(self, sent: Sent) -> None:
        self._database.execute("REPLACE INTO packets VALUES (?, ?, ?)", sent.session, sent.at, sent.model_dump_json())

    def last_sent(self, session_id: str | None = None) -> Sent | None:
        query = "SELECT sent FROM packets WHERE session_id = coalesce(?, session_id) ORDER BY at DESC LIMIT 1"
        row = self._database.execute(query, session_id).fetchone()
        return revive(Sent.model_validate_json, row[0]) if row else None
