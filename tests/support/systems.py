"""A Mac's autostart and shortcuts played on any POSIX system, and copies of the program that can be moved."""

import os
import plistlib
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from companion import __version__
from companion.transport import client
from tests.support.machine import ROOT

# Only the choice of entry is bent. All that follows from it is the code that a Mac runs.
AS_ON_A_MAC = """
import types
from companion.cli import main
from companion.system import autostart, shortcuts
autostart.sys = shortcuts.sys = types.SimpleNamespace(platform="darwin")
main()
"""
LAUNCHCTL = """#!/bin/sh
echo "$@" >> "$HOME/launchctl.calls"
case "$1" in
  print-disabled) cat "$HOME/launchctl.disabled" ;;
  enable) rm -f "$HOME/launchctl.disabled" ;;
  bootout) echo "Boot-out failed: 3: No such process" >&2; exit 3 ;;
esac
"""


class Mac:
    def __init__(self, user, python=sys.executable):
        self.user = user
        self.job_name = f"gui/{os.getuid()}/local.zcode.advisor"
        self.plist = user.home / "Library/LaunchAgents/local.zcode.advisor.plist"
        user.write("bin/launchctl", LAUNCHCTL).chmod(0o755)
        user.env["PATH"] = f"{user.home / 'bin'}{os.pathsep}{user.env['PATH']}"
        self.use(python)

    def use(self, python):
        self.user.command = [str(python), "-I", "-c", AS_ON_A_MAC]

    def job(self):
        return plistlib.loads(self.plist.read_bytes())

    def changes(self):
        """The calls of launchctl that do more than ask."""
        record = self.user.home / "launchctl.calls"
        return [call for call in (record.read_text().splitlines() if record.exists() else []) if "print" not in call]

    def log_in(self):
        """Run the job once, as launchd would."""
        options = {"env": self.user.env, "cwd": "/", "capture_output": True, "encoding": "utf-8", "timeout": 90}
        return subprocess.run(self.job()["ProgramArguments"], **options)


class Copy:
    """The whole program in an environment of its own."""

    def __init__(self, folder, version=__version__):
        self.folder = folder
        venv.create(folder, symlinks=True)
        (self.package.parent / "libraries.pth").write_text(sysconfig.get_path("purelib"))
        shutil.copytree(ROOT / "companion", self.package)
        for part in ("assets", "inject", "plugin"):
            shutil.copytree(ROOT / part, self.package / "bundled" / part)
        stated = self.package / "__init__.py"
        stated.write_text(re.sub(r'__version__ = ".*"', f'__version__ = "{version}"', stated.read_text()))
        shutil.rmtree(self.package / "__pycache__", ignore_errors=True)

    @property
    def python(self):
        return self.folder / "bin/python"

    @property
    def package(self):
        return Path(sysconfig.get_path("purelib", "venv", {"base": str(self.folder)}), "companion")

    @property
    def command(self):
        return [str(self.python), "-I", "-m", "companion"]

    def move(self, folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        self.folder = self.folder.rename(folder)


def operate(operation, **arguments):
    """Call an operation of the running controller."""
    return client.call({"operation": operation, "arguments": arguments, "locale": "en", "env": {}})
