"""Where this program runs from, and whether it will still be there tomorrow."""

import os
import sys
from pathlib import Path

from companion.core.messages import Message, UserError
from companion.system import environments, paths, runtime

_PASSING_FOLDERS = {"AppTranslocation", ".Trash", ".Trashes"}

_UNSETTLED = Message(
    "ZCode Advisor is running from a disk image, the Trash or a temporary copy ({path}), so nothing was installed.",
    "ZCode Advisor 正从磁盘映像、废纸篓或临时副本中运行（{path}），因此未安装任何内容。",
)
_SETTLE = Message(
    "Drag it into Applications in the Finder, and open it from there.",
    "请在访达中将它拖入“应用程序”文件夹，再从那里打开。",
)


def anchor() -> Path:
    """A file that exists for as long as this program is installed here."""
    return runtime.version_file()


def icon_file() -> Path:
    return environments.lasting_path(paths.bundled("assets") / "icon.png")


def is_passing(path: Path) -> bool:
    """Gatekeeper runs a downloaded app from a random, "translocated" path until the user has moved it."""
    if _PASSING_FOLDERS.intersection(path.parts):
        return True
    # An external disk is mounted under /Volumes too, but can be written to.
    return sys.platform != "win32" and path.is_relative_to("/Volumes") and bool(os.statvfs(path).f_flag & os.ST_RDONLY)


def require_settled() -> None:
    """Call this before recording our path anywhere."""
    if is_passing(path := anchor()):
        raise UserError("unsettled", _UNSETTLED.format(path=path), _SETTLE)
