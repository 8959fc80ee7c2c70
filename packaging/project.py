"""What every step of the build shares."""

import platform
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from companion import __version__
from companion.system.runtime import APP_NAME, COMMAND

PACKAGING = Path(__file__).resolve().parent
ROOT = PACKAGING.parent
ICON = ROOT / "assets" / "icon.png"
MACOS_VERSION = "13.0"
COPYRIGHT = next(line for line in (ROOT / "LICENSE").read_text(encoding="utf-8").splitlines() if "(c)" in line)

# Windows and macOS take numbers alone, so `1.2.0rc1` is 1.2.0 to them.
VERSION_NUMBERS = tuple(int(number) for number in re.findall(r"\d+", __version__)[:3])
NUMERIC_VERSION = ".".join(map(str, VERSION_NUMBERS))

SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
_MACHINE = platform.machine().lower()
_ARCHITECTURE = {"amd64": "x64", "x86_64": "x64", "aarch64": "arm64"}.get(_MACHINE, _MACHINE)
PACKAGE_NAME = f"{COMMAND}-{__version__}-{SYSTEM}-{_ARCHITECTURE}"

# The frozen app's folder, as the archives and the install scripts name it, and the command in it.
APP_FOLDER = f"{APP_NAME}.app" if SYSTEM == "macos" else "app"
COMMAND_IN_APP = {"windows": f"{COMMAND}.exe", "macos": f"Contents/MacOS/{COMMAND}"}.get(SYSTEM, COMMAND)


class BuildError(Exception):
    """The build can't go on."""


def run(*command: str | Path, env: Mapping[str, str] | None = None, stdin: str = "") -> str:
    """What the program printed. If it fails, the error holds all that it said."""
    try:
        result = subprocess.run(command, input=stdin, env=env, capture_output=True, encoding="utf-8", errors="replace")
    except FileNotFoundError:
        raise BuildError(f"{command[0]} was not found.") from None
    if result.returncode:
        raise BuildError(f"{command[0]} exited with code {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout
