"""Counts and switches that belong to no one session."""

import json
from datetime import date
from typing import Any

from companion.core.frozen import Frozen
from companion.store.database import Database, revive


class Day(Frozen):
    day: str  # in local time, as 2026-01-31
    reviews: int = 0
    notes: int = 0
    tokens: int = 0


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database

    def count(self, *, reviews: int = 0, notes: int = 0, tokens: int = 0) -> None:
        self._database.execute(
            """INSERT INTO days VALUES (?, ?, ?, ?) ON CONFLICT (day) DO UPDATE SET
            reviews = reviews + excluded.reviews, notes = notes + excluded.notes, tokens = tokens + excluded.tokens""",
            date.today().isoformat(),
            reviews,
            notes,
            tokens,
        )

    def day(self, day: date | None = None) -> Day:
        name = (day or date.today()).isoformat()
        row = self._database.execute("SELECT reviews, notes, tokens FROM days WHERE day = ?", name).fetchone()
        return Day(day=name, reviews=row[0], notes=row[1], tokens=row[2]) if row else Day(day=name)

    def flag(self, name: str, default: Any = None) -> Any:
        row = self._database.execute("SELECT value FROM flags WHERE name = ?", name).fetchone()
        return revive(json.loads, row[0]) if row else default

    def set_flag(self, name: str, value: object) -> None:
        self._database.execute("REPLACE INTO flags VALUES (?, ?)", name, json.dumps(value))

    def count_dropped(self, reason: str, count: int = 1) -> None:
        """For a loss that can't be laid at any session's door."""
        dropped = self.flag("dropped", {})
        self.set_flag("dropped", dropped | {reason: dropped.get(reason, 0) + count})
