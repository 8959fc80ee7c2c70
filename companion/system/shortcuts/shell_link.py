"""Windows: `.lnk` files on the desktop and in the Start menu.

They are made through IShellLinkW, since the scripting objects lose characters outside the system's code page.
"""

import contextlib
import ctypes
import subprocess
import sys
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from companion.system import paths
from companion.system.files import private_dir
from companion.system.location import icon_file
from companion.system.runtime import APP_NAME
from companion.system.shortcuts.mark import MARK, is_marked

assert sys.platform == "win32"

_DESKTOP, _START_MENU, _CREATE_FOLDER = 0x10, 0x02, 0x8000
_SHELL_LINK, _I_SHELL_LINK, _I_PERSIST_FILE = (
    uuid.UUID(f"{start}-0000-0000-c000-000000000046").bytes_le for start in ("00021401", "000214f9", "0000010b")
)
_IN_PROCESS = 1
# Positions in the interfaces' tables of methods.
_QUERY_INTERFACE, _RELEASE, _SAVE = 0, 2, 6
_SET_DESCRIPTION, _SET_WORKING_DIRECTORY, _SET_ARGUMENTS, _SET_ICON_LOCATION, _SET_PATH = 7, 9, 11, 17, 20


class ShellLink:
    def __init__(self, folder_id: int) -> None:
        folder = ctypes.create_unicode_buffer(260)  # asked for, since OneDrive moves the desktop
        ctypes.oledll.shell32.SHGetFolderPathW(None, folder_id | _CREATE_FOLDER, None, 0, folder)
        self.path = Path(folder.value, f"{APP_NAME}.lnk")

    def is_ours(self) -> bool:
        return is_marked(self.path, "utf-16-le")

    def write(self, argv: Sequence[str]) -> None:
        from PIL import Image

        with Image.open(icon_file()) as icon:
            icon.save(converted := private_dir(paths.advisor_home()) / "icon.ico")
        ctypes.oledll.ole32.CoInitialize(None)
        with _interface() as link, _interface() as file:
            ctypes.oledll.ole32.CoCreateInstance(_SHELL_LINK, None, _IN_PROCESS, _I_SHELL_LINK, ctypes.byref(link))
            _call(link, _SET_PATH, argv[0])
            _call(link, _SET_ARGUMENTS, subprocess.list2cmdline(argv[1:]))
            _call(link, _SET_WORKING_DIRECTORY, str(Path.home()))
            _call(link, _SET_DESCRIPTION, MARK)
            _call(link, _SET_ICON_LOCATION, str(converted), 0)
            _call(link, _QUERY_INTERFACE, _I_PERSIST_FILE, ctypes.byref(file))
            _call(file, _SAVE, str(self.path), True)

    def remove(self) -> None:
        self.path.unlink()


def shell_links() -> list[ShellLink]:
    return [ShellLink(_DESKTOP), ShellLink(_START_MENU)]


@contextlib.contextmanager
def _interface() -> Iterator[ctypes.c_void_p]:
    pointer = ctypes.c_void_p()
    try:
        yield pointer
    finally:
        if pointer:
            _call(pointer, _RELEASE)


def _call(interface: ctypes.c_void_p, position: int, *arguments: object) -> None:
    """Raises `OSError` if the method fails."""
    methods = ctypes.cast(interface, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
    signature = ctypes.WINFUNCTYPE(ctypes.HRESULT, *[ctypes.c_void_p] * (1 + len(arguments)))
    signature(methods[position])(interface, *arguments)
