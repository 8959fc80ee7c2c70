"""Windows: a value in the user's Run key."""

import contextlib
import subprocess
import sys
from collections.abc import Sequence

from companion.system.runtime import APP_NAME

assert sys.platform == "win32"

import winreg  # noqa: E402

_RUN = r"Software\Microsoft\Windows\CurrentVersion\Run"
_APPROVALS = r"Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run"


class RunKey:
    is_default = False
    place = rf"HKEY_CURRENT_USER\{_RUN}\{APP_NAME}"

    def exists(self) -> bool:
        return _read(_RUN) is not None

    def runs(self, argv: Sequence[str]) -> bool:
        return _read(_RUN) == subprocess.list2cmdline(argv)

    def is_vetoed(self) -> bool:
        """Task Manager's switch is the lowest bit of the first byte."""
        approval = _read(_APPROVALS)
        return isinstance(approval, bytes) and bool(approval[0] & 1)

    def write(self, argv: Sequence[str]) -> None:
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN) as key:
            winreg.SetValueEx(key, APP_NAME, 0, winreg.REG_SZ, subprocess.list2cmdline(argv))

    def lift_veto(self) -> None:
        _delete(_APPROVALS)

    def remove(self) -> None:
        _delete(_RUN)
        _delete(_APPROVALS)


def _read(path: str) -> object:
    with contextlib.suppress(FileNotFoundError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, path) as key:
        return winreg.QueryValueEx(key, APP_NAME)[0]
    return None


def _delete(path: str) -> None:
    with (
        contextlib.suppress(FileNotFoundError),
        winreg.OpenKey(winreg.HKEY_CURRENT_USER, path, access=winreg.KEY_SET_VALUE) as key,
    ):
        winreg.DeleteValue(key, APP_NAME)
