"""Linux: an entry in the applications menu."""

from collections.abc import Sequence

from companion.system import freedesktop, moved_folders
from companion.system.files import write_atomic
from companion.system.shortcuts.mark import MARK, is_marked


class MenuEntry:
    def __init__(self) -> None:
        self.path = freedesktop.folder("XDG_DATA_HOME", ".local/share") / "applications" / freedesktop.FILE_NAME

    def is_ours(self) -> bool:
        return is_marked(self.path)

    def write(self, argv: Sequence[str]) -> None:
        write_atomic(self.path, freedesktop.desktop_entry(argv, MARK))
        moved_folders.remember("XDG_DATA_HOME")

    def remove(self) -> None:
        self.path.unlink()
