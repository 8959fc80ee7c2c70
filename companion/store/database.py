"""Opening the database, migrating it, and surviving damage to it."""

import contextlib
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from companion.core.messages import Message, UserError
from companion.store.schema import MIGRATIONS
from companion.system.files import private_dir

FILE_NAME = "advisor.sqlite"
MAX_BYTES = 256 * 2**20
PAGE_BYTES = 4096
# A checkpoint waits for the disk, so it should fall on few events.
_WAL_PAGES = 4000
_SHRINK_PAGES = 200
_CACHED_PAGES = 100  # the system caches the file too, and does not count that against the controller
# The event loop waits while SQLite does, so a lock must not be waited out for long.
_LOCK_WAIT_SECONDS = 0.25
# How SQLite and Python tell of a damaged value in a sound page, which has no code of its own.
_DAMAGED_VALUE = ("malformed JSON", "Could not decode to UTF-8")

_NEWER = Message(
    "{path} was written by a newer zcode-advisor, and is left untouched.",
    "{path} 由更新版本的 zcode-advisor 写入，未作改动。",
)
_NEWER_REMEDY = Message("Install the newer version again.", "请重新安装较新的版本。")
_UNUSABLE = Message("Can't use the database {path}: {cause}", "无法使用数据库 {path}：{cause}")
_UNUSABLE_REMEDY = Message(
    "Check that the disk has room, the folder is writable, and no other program has the file open.",
    "请确认磁盘有空间、该文件夹可写，且没有其他程序打开该文件。",
)
_DAMAGED_REMEDY = Message(
    "`zcode-advisor serve` sets it aside and starts a new one.", "`zcode-advisor serve` 会将它移到一旁并新建数据库。"
)

Value = TypeVar("Value")


class DamagedRow(sqlite3.DatabaseError):
    """A row does not hold what we wrote there."""


class Database:
    def __init__(self, folder: Path, *, read_only: bool = False) -> None:
        self.path = folder / FILE_NAME
        self.replaced: Path | None = None  # the damaged one that was last set aside
        try:
            self._connection = self._open_for_reading() if read_only else self._open_for_writing()
        except (sqlite3.Error, OSError) as error:
            raise self.explain(error) from error

    def execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._connection.execute(statement, values)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        self.execute("BEGIN IMMEDIATE")
        with self._connection:
            yield

    def used_bytes(self) -> int:
        pages, free = self.execute("SELECT * FROM pragma_page_count, pragma_freelist_count").fetchone()
        return int(pages - free) * PAGE_BYTES

    def shrink(self) -> Iterator[None]:
        """Give free pages back a few at a time. All at once, they would pass through the write-ahead log together."""
        for _ in range(0, self.execute("PRAGMA freelist_count").fetchone()[0], _SHRINK_PAGES):
            self._connection.executescript(f"PRAGMA incremental_vacuum({_SHRINK_PAGES})")
            yield

    def scrub(self) -> None:
        """Give free pages back, and leave no copy of deleted text in the write-ahead log."""
        self._connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")

    def start_afresh(self) -> None:
        """Set a damaged database aside. It is never deleted, as someone may be able to read it yet."""
        self.close()
        self._set_aside()
        self._connection = self._connect()

    def set_aside_files(self) -> list[Path]:
        return sorted(self.path.parent.glob(f"damaged-*-{FILE_NAME}*"))

    def explain(self, error: sqlite3.Error | OSError) -> UserError:
        remedy = _DAMAGED_REMEDY if is_damage(error) else _UNUSABLE_REMEDY
        return UserError("database_unusable", _UNUSABLE.format(path=self.path, cause=cause_of(error)), remedy)

    def close(self) -> None:
        self._connection.close()

    def _open_for_reading(self) -> sqlite3.Connection:
        """A missing or older database is read through a migrated copy in memory."""
        copy = sqlite3.connect(":memory:", isolation_level=None)
        if self.path.exists():
            stored = self._connect_read_only()
            if self._version(stored) == len(MIGRATIONS):
                copy.close()
                return stored
            with contextlib.closing(stored):
                stored.backup(copy)
        self._migrate(copy)
        return copy

    def _open_for_writing(self) -> sqlite3.Connection:
        if not self.path.parent.exists():
            private_dir(self.path.parent)
        # Closing a connection that may write would move a newer version's write-ahead log into its database.
        with contextlib.suppress(sqlite3.Error), contextlib.closing(self._connect_read_only()) as stored:
            self._version(stored)
        try:
            return self._connect()
        except sqlite3.Error as error:
            if not is_damage(error):
                raise
        self._set_aside()
        return self._connect()

    def _connect_read_only(self) -> sqlite3.Connection:
        return sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True, timeout=1, isolation_level=None)

    def _connect(self) -> sqlite3.Connection:
        if not self.path.exists():
            self.path.touch(mode=0o600)
        with contextlib.ExitStack() as on_failure:
            connection = sqlite3.connect(self.path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)
            on_failure.callback(connection.close)
            self._version(connection)
            connection.executescript(
                f"""
                PRAGMA page_size = {PAGE_BYTES};
                PRAGMA auto_vacuum = INCREMENTAL;
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = NORMAL;
                PRAGMA cache_size = {_CACHED_PAGES};
                PRAGMA foreign_keys = ON;
                PRAGMA secure_delete = ON;
                PRAGMA max_page_count = {MAX_BYTES // PAGE_BYTES};
                PRAGMA wal_autocheckpoint = {_WAL_PAGES};
                PRAGMA journal_size_limit = {_WAL_PAGES * PAGE_BYTES};
                """
            )
            self._migrate(connection)
            on_failure.pop_all()
        return connection

    def _version(self, connection: sqlite3.Connection) -> int:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            connection.close()
            raise UserError("database_newer", _NEWER.format(path=self.path), _NEWER_REMEDY)
        return int(version)

    def _migrate(self, connection: sqlite3.Connection) -> None:
        for done in range(self._version(connection), len(MIGRATIONS)):
            connection.executescript(f"BEGIN; {MIGRATIONS[done]} PRAGMA user_version = {done + 1}; COMMIT;")

    def _set_aside(self) -> None:
        prefix = f"damaged-{time.time_ns()}-"
        for file in self.path.parent.glob(f"{FILE_NAME}*"):
            file.rename(file.with_name(prefix + file.name))
        self.replaced = self.path.with_name(prefix + FILE_NAME)


def revive(parse: Callable[[str], Value], stored: str) -> Value:
    """The value in a row's JSON. SQLite keeps no checksums, so some damage first shows here."""
    try:
        return parse(stored)
    except (ValueError, TypeError):
        raise DamagedRow("a row is damaged") from None  # the parser's error would quote the row


def cause_of(error: BaseException) -> str:
    """Without the text of a row that Python could not decode."""
    return str(error).partition(" with text ")[0]


def is_damage(error: BaseException) -> bool:
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    is_in_a_value = isinstance(error, DamagedRow) or str(error).startswith(_DAMAGED_VALUE)
    return is_in_a_value or primary_code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
