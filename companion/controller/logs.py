"""The log file. It holds ids, outcomes and errors; only a debug line holds a note, and all of it is redacted."""

import logging
from collections.abc import Callable
from logging.handlers import RotatingFileHandler
from pathlib import Path

from companion.core.redaction import Redactor
from companion.core.text import plain

FILE_NAME = "advisor.log"
_FILE_BYTES = 2**20
_OLDER_FILES = 2


class _Redacting(logging.Formatter):
    def __init__(self, redactor: Callable[[], Redactor]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        self._redactor = redactor

    def format(self, record: logging.LogRecord) -> str:
        return self._redactor().redact(plain(super().format(record)))


def start(folder: Path, redactor: Callable[[], Redactor]) -> None:
    # A full disk must not fill stderr with tracebacks about the log.
    logging.raiseExceptions = False
    file = RotatingFileHandler(folder / FILE_NAME, "a", _FILE_BYTES, _OLDER_FILES, encoding="utf-8", delay=True)
    file.setFormatter(_Redacting(redactor))
    logging.getLogger().addHandler(file)
    logging.getLogger("companion").setLevel(logging.INFO)


def erase(folder: Path) -> None:
    for handler in logging.getLogger().handlers:
        handler.close()  # it opens its file again with the next line
    for file in folder.glob(f"{FILE_NAME}*"):
        file.unlink(missing_ok=True)
