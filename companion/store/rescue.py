"""What must outlast a damaged database: which sessions were switched off or erased."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from companion.store.sessions import SessionRecord
from companion.store.store import Store


def rescue_switches(damaged: Path, store: Store) -> None:
    """Seal those sessions in the new database, as far as the damaged one still tells of them."""
    with store.database.transaction():
        for seal in _readable_rows(damaged, "SELECT id_hash, enabled FROM seals WHERE enabled IN (0, 1)"):
            store.database.execute("REPLACE INTO seals VALUES (?, ?)", *seal)
        for (stored,) in _readable_rows(damaged, "SELECT CAST(record AS BLOB) FROM sessions"):
            with contextlib.suppress(ValueError):
                record = SessionRecord.model_validate_json(stored)
                if record.sealed or not record.enabled:
                    store.sessions.remove(record, seal=True)


def _readable_rows(file: Path, query: str) -> Iterator[tuple[Any, ...]]:
    address = f"{file.as_uri()}?mode=ro"
    with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(address, uri=True)) as connection:
        yield from connection.execute(query)
