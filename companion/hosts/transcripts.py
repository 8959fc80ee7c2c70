"""Reading a transcript of one JSON object a line, while its host may be writing to it."""

import contextlib
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from companion.core.events import History
from companion.core.messages import Message, UserError
from companion.hosts.base import Origin
from companion.hosts.fields import Fields, decode
from companion.hosts.timeline import Timeline

Reader = Callable[[Timeline, Iterable[Fields]], None]

_UNREADABLE = Message("Can't read the transcript {path}: {cause}", "无法读取会话记录 {path}：{cause}")
_NOT_A_FILE = Message("it is not a file", "它不是一个文件")
_NOT_KEPT = Message("The host keeps no transcript of this session.", "宿主没有保存本会话的记录。")


def unreadable(path: Path, cause: Message | str) -> UserError:
    return UserError("history_unreadable", _UNREADABLE.format(path=path, cause=cause))


@contextlib.contextmanager
def opened(path: Path) -> Iterator[tuple[BinaryIO, int]]:
    """The file and its size."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would block
            raise unreadable(path, _NOT_A_FILE)
        with path.open("rb") as file:
            yield file, status.st_size
    except (OSError, ValueError) as error:
        raise unreadable(path, getattr(error, "strerror", None) or str(error)) from error


def read_newest(reader: Reader, origin: Origin, limit_bytes: int) -> History:
    if not origin.transcript:
        raise UserError("history_unreadable", _NOT_KEPT)
    try:
        with opened(Path(origin.transcript)) as (file, size):
            return read_lines(reader, _from_the_end(file, size, limit_bytes), cut=size > limit_bytes)
    except UserError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            return History()  # the first hooks run before the file exists
        raise


def read_lines(reader: Reader, lines: Iterable[bytes], *, cut: bool = False) -> History:
    timeline = Timeline()
    bad_lines: list[int] = []

    def rows() -> Iterator[Fields]:
        for number, line in enumerate(lines, 1):
            if row := decode(line):
                yield row
            elif line.strip() and line.endswith(b"\n"):  # with no newline, it is only half written
                if bad_lines[-1:] != [number - 1]:
                    timeline.add_gap()
                bad_lines.append(number)

    reader(timeline, rows())
    return timeline.history(cut=cut).but(bad_lines=tuple(bad_lines))


def recent_rows(origin: Origin, containing: str, limit_bytes: int) -> list[Fields]:
    """Quick enough for a waiting hook, since it parses only the lines that hold the text. Never raises."""
    wanted = containing.encode()
    with contextlib.suppress(UserError), opened(Path(origin.transcript)) as (file, size):
        return [decode(line) for line in _from_the_end(file, size, limit_bytes) if wanted in line]
    return []


def _from_the_end(file: BinaryIO, size: int, limit_bytes: int) -> BinaryIO:
    if size > limit_bytes:
        file.seek(size - limit_bytes - 1)
        file.readline()  # the rest of the line that the limit falls in
    return file
