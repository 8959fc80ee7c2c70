"""The sessions in memory, and the one place where a change to any of them is written down."""

import asyncio
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from companion.controller.configuration import Effective
from companion.core.checkpoints import Trigger
from companion.core.events import Entry
from companion.core.notes import Note
from companion.core.state import Effects, SessionState
from companion.hosts.base import Origin
from companion.hosts.common import writing
from companion.store.sessions import SessionRecord
from companion.store.store import Store
from companion.system import paths
from companion.system.files import write_atomic

Gate = Literal["on", "off", "paused", "excluded"]

# An idle session costs memory, but one that is dropped loses its environment until its next event.
_KEPT_IN_MEMORY = 64


@dataclass
class Session:
    record: SessionRecord
    state: SessionState
    env: Mapping[str, str] | None = None  # a project can set it, so it is never stored
    turnstile: asyncio.Lock = field(default_factory=asyncio.Lock)  # keeps events in order; never held for a model
    dirty: dict[str, bool] | None = None
    guidance: Mapping[str, str] | None = None
    reviewing: asyncio.Task[None] | None = None
    next_review: Trigger | None = None

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def origin(self) -> Origin:
        return Origin(self.id, self.record.cwd, self.record.transcript, self.env or {})


class Sessions:
    def __init__(self, store: Store, on_change: Callable[[], None]) -> None:
        self._store = store
        self._on_change = on_change
        self.loaded: dict[str, Session] = {}
        self.are_paused = _pause_marker().exists()

    def find(self, session_id: str) -> Session | None:
        if session := self.loaded.pop(session_id, None):
            return self._keep(session)
        record = self._store.sessions.get(session_id)
        return self._keep(Session(record, self._store.sessions.state(session_id))) if record else None

    def open(self, session_id: str, host: str, effective: Effective) -> Session:
        """The session, which is new if need be. It is stored with its first change."""
        return self.find(session_id) or self._keep(Session(self.blank(session_id, host, effective), SessionState()))

    def blank(self, session_id: str, host: str, effective: Effective) -> SessionRecord:
        switch = self._store.sessions.sealed_switch(session_id)
        was_erased, now = switch is not None, time.time()
        enabled = effective.settings.start_enabled if switch is None else switch
        sealed = was_erased or not enabled
        return SessionRecord(
            id=session_id, host=host, created=now, seen=now, enabled=enabled, sealed=sealed, has_missed=was_erased
        )

    def gate(self, record: SessionRecord, effective: Effective) -> Gate:
        if effective.excludes(record.cwd):
            return "excluded"
        return "paused" if self.are_paused else "on" if record.enabled else "off"

    def set_paused(self, paused: bool) -> None:
        self.are_paused = paused  # at once, even if the disk then refuses
        self._on_change()
        with writing():
            if paused:
                write_atomic(_pause_marker(), b"")
            else:
                _pause_marker().unlink(missing_ok=True)

    def commit(
        self,
        session: Session,
        record: SessionRecord | None = None,
        state: SessionState | None = None,
        effects: Effects | None = None,
        *,
        entry: tuple[str, Entry] | None = None,
        delivered: Iterable[Note] = (),
    ) -> None:
        """Store all of it or none. Memory follows only once the database has it, so a crash loses no half."""
        if self.loaded.get(session.id) is not session:
            return  # erased meanwhile
        record, state, effects = record or session.record, state or session.state, effects or Effects()
        for reason, _ in effects.dropped:
            record = record.counting(reason)
        record = record.but(caps=tuple(dict.fromkeys([*record.caps, *effects.caps])))
        store = self._store
        with store.database.transaction():
            store.sessions.save(record, state)
            if entry:
                store.journal.append(session.id, *entry)
            for note in effects.raised:
                store.notes.add(session.id, note, time.time())
            for status, changed in [*effects.dropped, *(("delivered", note) for note in delivered)]:
                if changed:
                    store.notes.mark(session.id, changed, status)
            if effects.raised or record.reviews != session.record.reviews:
                store.ledger.count(reviews=record.reviews - session.record.reviews, notes=len(effects.raised))
        session.record, session.state = record, state
        self._on_change()

    def _keep(self, session: Session) -> Session:
        """`loaded` runs from the least to the most recently used."""
        if len(self.loaded) >= _KEPT_IN_MEMORY:
            idle = (old for old in self.loaded.values() if not old.reviewing and not old.turnstile.locked())
            if oldest := next(idle, None):
                del self.loaded[oldest.id]
        self.loaded[session.id] = session
        return session


def _pause_marker() -> Path:
    """Outside the database, so that a pause outlasts damage to it and a move of `stateDir`."""
    return paths.advisor_home() / "paused"
