"""Each session's switch, pin and counters, and the pipeline's state."""

import hashlib

from companion.core.frozen import Frozen
from companion.core.messages import Message
from companion.core.state import SessionState
from companion.store.database import Database, revive


class Pin(Frozen):
    provider: str = ""
    model: str = ""


class Attempt(Frozen):
    """How the last review ended."""

    at: float
    reviewer: str = ""  # as provider/model; empty if it failed before one was found
    reason: str = ""  # a drop reason; empty after a success
    cause: str = ""
    message: Message | None = None
    used_fallback: bool = False


class SessionRecord(Frozen):
    id: str
    host: str
    cwd: str = ""
    transcript: str = ""
    agent_model: str = ""
    created: float = 0
    seen: float = 0
    has_hooks: bool = False  # the badge can set a session's switch before any hook has fired

    enabled: bool = True
    pin: Pin | None = None
    sealed: bool = False  # it was off or erased at some time, so the host's history may add nothing
    has_missed: bool = False  # events have gone unrecorded since the last one in the journal

    steps: int = 0
    reviews: int = 0  # those that ended in a verdict
    reviews_owed: int = 0  # asked for and not yet ended; after a crash, these were interrupted
    dropped: dict[str, int] = {}
    caps: tuple[str, ...] = ()  # hit in the latest turn
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    last_try: Attempt | None = None
    last_success: float | None = None
    history_problem: Message | None = None

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def counting(self, reason: str, count: int = 1) -> "SessionRecord":
        return self.but(dropped=self.dropped | {reason: self.dropped.get(reason, 0) + count}) if count else self


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, session_id: str) -> SessionRecord | None:
        return next(iter(self._select("WHERE id = ?", session_id)), None)

    def latest(self, limit: int = -1) -> list[SessionRecord]:
        return self._select("ORDER BY seen DESC LIMIT ?", limit)

    def seen_before(self, moment: float) -> list[SessionRecord]:
        return self._select("WHERE seen < ?", moment)

    def owed_reviews(self) -> list[SessionRecord]:
        return self._select("WHERE json_extract(record, '$.reviews_owed') > 0")

    def state(self, session_id: str) -> SessionState:
        row = self._database.execute("SELECT state FROM sessions WHERE id = ?", session_id).fetchone()
        return revive(SessionState.model_validate_json, row[0]) if row else SessionState()

    def save(self, record: SessionRecord, state: SessionState) -> None:
        self._database.execute(
            """INSERT INTO sessions (id, seen, record, state) VALUES (?, ?, ?, ?) ON CONFLICT (id)
            DO UPDATE SET seen = excluded.seen, record = excluded.record, state = excluded.state""",
            record.id,
            record.seen,
            record.model_dump_json(),
            state.model_dump_json(),
        )

    def remove(self, record: SessionRecord, *, seal: bool) -> None:
        """The journal goes with it."""
        self._database.execute("DELETE FROM sessions WHERE id = ?", record.id)
        if seal:
            self._database.execute("REPLACE INTO seals VALUES (?, ?)", _hash(record.id), record.enabled)

    def sealed_switch(self, session_id: str) -> bool | None:
        """Whether a session that was erased had been on. None if it left no seal."""
        row = self._database.execute("SELECT enabled FROM seals WHERE id_hash = ?", _hash(session_id)).fetchone()
        return bool(row[0]) if row else None

    def any_sealed(self) -> bool:
        query = "SELECT 1 FROM seals UNION ALL SELECT 1 FROM sessions WHERE json_extract(record, '$.sealed') LIMIT 1"
        return self._database.execute(query).fetchone() is not None

    def _select(self, clause: str, *values: object) -> list[SessionRecord]:
        rows = self._database.execute(f"SELECT record FROM sessions {clause}", *values)
        return [revive(SessionRecord.model_validate_json, record) for (record,) in rows]


def _hash(session_id: str) -> str:
    return hashlib.sha256(session_id.encode()).hexdigest()
