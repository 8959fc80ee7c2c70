"""The database as a whole: its tables, and what is deleted from them and when."""

import time
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from companion.store.councils import Councils
from companion.store.database import MAX_BYTES, Database
from companion.store.journal import Journal
from companion.store.ledger import Ledger
from companion.store.notes import Notes
from companion.store.sessions import Sessions

DAY_SECONDS = 24 * 3600
# Trimming starts well below the hard limit, so that a write never meets it.
TRIM_ABOVE_BYTES = MAX_BYTES * 3 // 4
_KEPT_ROWS = {"notes": 5000, "seals": 20_000, "days": 400, "councils": 200, "packets": 200}
_KEPT_SESSIONS = 2000


class Store:
    def __init__(self, folder: Path, *, read_only: bool = False) -> None:
        self.database = Database(folder, read_only=read_only)
        self.sessions = Sessions(self.database)
        self.journal = Journal(self.database)
        self.notes = Notes(self.database)
        self.ledger = Ledger(self.database)
        self.councils = Councils(self.database)

    def expire(self, retention_days: int, now: float) -> Iterator[None]:
        """The bulk of what `prune` deletes, a little at a time: after a long absence it is the whole journal."""
        return self._thin_journal("at < ?", now - retention_days * DAY_SECONDS)

    def prune(self, retention_days: int, now: float | None = None) -> list[str]:
        """Delete what is past its time, and return the sessions that went."""
        oldest = (now or time.time()) - retention_days * DAY_SECONDS
        surplus = self.sessions.latest()[_KEPT_SESSIONS:] if self._count("sessions") > _KEPT_SESSIONS else []
        gone = [*self.sessions.seen_before(oldest), *surplus]
        with self.database.transaction():
            for record in gone:
                self.sessions.remove(record, seal=record.sealed or not record.enabled)
            for table in ("journal", "packets", "councils"):
                self.database.execute(f"DELETE FROM {table} WHERE at < ?", oldest)
            for table, kept in _KEPT_ROWS.items():
                newest = f"SELECT rowid FROM {table} ORDER BY rowid DESC LIMIT ?"
                self.database.execute(f"DELETE FROM {table} WHERE rowid NOT IN ({newest})", kept)
        self.councils.trim()
        return [record.id for record in gone]

    def trim(self) -> None:
        """Make room by deleting the oldest steps. Prompts go last, as every review needs the first."""
        for condition in ("type != 'prompt'", "1"):
            oldest = f"SELECT position FROM journal WHERE {condition} ORDER BY position LIMIT 20"
            while self.database.used_bytes() > TRIM_ABOVE_BYTES:
                if not self.database.execute(f"DELETE FROM journal WHERE position IN ({oldest})").rowcount:
                    break

    def erase_journal(self, session_id: str | None) -> Iterator[None]:
        """The bulk of what `forget` erases, a little at a time."""
        yield from self._thin_journal("session_id = ?", session_id) if session_id else self._thin_journal("1")
        yield from self.database.shrink()

    def forget(self, session_id: str | None) -> None:
        """Erase one session, or everything but today's count of tokens, which a budget rests on."""
        records = self.sessions.latest() if session_id is None else filter(None, [self.sessions.get(session_id)])
        with self.database.transaction():
            for record in records:
                self.sessions.remove(record, seal=True)
            for table in ("notes", "councils"):
                self.database.execute(f"DELETE FROM {table} WHERE session_id = coalesce(?, session_id)", session_id)
            if session_id is None:
                self.database.execute("DELETE FROM days WHERE day != ?", date.today().isoformat())
                self.ledger.set_flag("dropped", {})
        self.councils.trim()
        self.database.scrub()

    def _thin_journal(self, condition: str, *values: object) -> Iterator[None]:
        """Each few rows are a transaction of their own, which also keeps the write-ahead log small."""
        some = f"SELECT position FROM journal WHERE {condition} LIMIT 10"
        while self.database.execute(f"DELETE FROM journal WHERE position IN ({some})", *values).rowcount:
            yield

    def _count(self, table: str) -> int:
        return int(self.database.execute(f"SELECT count(*) FROM {table}").fetchone()[0])
