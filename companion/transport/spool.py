"""Events that no controller took. The relay writes them, in the frames that it would have sent."""

import contextlib
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from companion.system import paths
from companion.system.relay import recovery, wire
from companion.transport.requests import Frame, HookRequest, decode_request

_ABANDONED_SECONDS = 60  # no hook lives this long while writing a draft


@dataclass(frozen=True)
class SpooledEvent:
    request: HookRequest
    path: Path

    def discard(self) -> None:
        _remove(self.path)


def has_pending() -> bool:
    return any(name.endswith(recovery.SPOOL_SUFFIX) for name in _names())


def pending() -> Iterator[SpooledEvent]:
    """Oldest first, read one at a time. Damaged and expired files are discarded on the way."""
    for name in sorted(_names()):
        path = paths.spool_dir() / name
        try:
            age = time.time() - path.stat().st_mtime
            is_draft = path.suffix != recovery.SPOOL_SUFFIX
            if is_draft and age < _ABANDONED_SECONDS:
                continue
            request = None if is_draft or age > recovery.MAX_SPOOL_SECONDS else _read(path)
        except (OSError, ValueError, OverflowError):
            request = None
        if request:
            yield SpooledEvent(request, path)
        else:
            _remove(path)


def clear() -> None:
    for name in _names():
        _remove(paths.spool_dir() / name)


def _read(path: Path) -> HookRequest:
    with path.open("rb") as file:
        return decode_request(_read_frame(file), _read_frame(file))


def _read_frame(file: BinaryIO) -> Frame:
    head = file.read(wire.FRAME_HEAD_BYTES)
    size = int.from_bytes(head[1:])
    body = file.read(min(size, recovery.MAX_SPOOL_BYTES))
    if len(head) < wire.FRAME_HEAD_BYTES or len(body) < size:
        raise ValueError("cut short")
    return head[0], body


def _names() -> list[str]:
    try:
        return os.listdir(paths.spool_dir())
    except OSError:
        return []


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()
