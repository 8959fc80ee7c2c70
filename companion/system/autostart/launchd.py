"""macOS: a LaunchAgent. It is never bootstrapped, which would run it at once; launchd loads it at the next login."""

import contextlib
import os
import plistlib
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from companion.system import location
from companion.system.files import write_atomic

LABEL = "local.zcode.advisor"

# Exit 0 once the app is in the Trash or the package is uninstalled: launchd would retry any failure for ever.
_UNLESS_GONE = '[ -e "$0" ] && [ -x "$1" ] || exit 0; exec "$@"'
_LAUNCHCTL_SECONDS = 30


class LaunchAgent:
    is_default = True

    def __init__(self) -> None:
        self._file = Path.home() / "Library/LaunchAgents" / f"{LABEL}.plist"

    @property
    def place(self) -> str:
        return str(self._file)

    def exists(self) -> bool:
        return self._file.exists() and not self.is_predecessors()

    def is_predecessors(self) -> bool:
        """The JavaScript product used the same label."""
        return "controller.cjs" in str(self._read().get("ProgramArguments"))

    def runs(self, argv: Sequence[str]) -> bool:
        return self._read().get("ProgramArguments") == _guarded(argv)

    def is_vetoed(self) -> bool:
        listing = _launchctl("print-disabled", _domain())
        return re.search(rf'"{re.escape(LABEL)}" => (disabled|true)', listing) is not None

    def write(self, argv: Sequence[str]) -> None:
        if self.is_predecessors():
            self.remove()  # or launchd would keep its controller alive until logout
        write_atomic(self._file, plistlib.dumps(_job(argv)))

    def lift_veto(self) -> None:
        _launchctl("enable", f"{_domain()}/{LABEL}")

    def remove(self) -> None:
        self._file.unlink()
        _launchctl("bootout", f"{_domain()}/{LABEL}")

    def _read(self) -> dict[str, Any]:
        with contextlib.suppress(FileNotFoundError, ValueError, ExpatError):
            if isinstance(job := plistlib.loads(self._file.read_bytes()), dict):
                return job
        return {}


def _job(argv: Sequence[str]) -> dict[str, Any]:
    return {
        "Label": LABEL,
        "ProgramArguments": _guarded(argv),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 30,
        "LimitLoadToSessionType": "Aqua",
        "AssociatedBundleIdentifiers": [LABEL],
        # ZCode descends from this job. It must outlive it, and not be throttled like a background task.
        "AbandonProcessGroup": True,
        "ProcessType": "Interactive",
    }


def _guarded(argv: Sequence[str]) -> list[str]:
    return ["/bin/sh", "-c", _UNLESS_GONE, str(location.anchor()), *argv]


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _launchctl(*arguments: str) -> str:
    """It fails for a job that is not loaded, and over SSH. Neither matters, since the file decides the next login."""
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        command = ["launchctl", *arguments]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_LAUNCHCTL_SECONDS)
        return os.fsdecode(done.stdout)
    return ""
