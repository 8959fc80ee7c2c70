"""A user with a home of their own, who runs the real command."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tests.support.machine import INSTALLER_ENV


class User:
    def __init__(self, home):
        self.home = home
        self.project = home / "project"
        self.project.mkdir(parents=True)
        self.command = [sys.executable, "-m", "companion"]
        self.env = {
            "HOME": str(home),
            "USERPROFILE": str(home),
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
            "LANG": "C.UTF-8",
            # Windows can't open a socket without it.
            **{name: value for name, value in INSTALLER_ENV.items() if name == "SYSTEMROOT"},
        }

    def run(self, *arguments, stdin="", env=None, check=True, timeout=60):
        result = subprocess.run(
            [*self.command, *map(str, arguments)],
            input=stdin,
            env=self.env | (env or {}),
            cwd=self.project,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def write(self, relative, content):
        """Write text, or anything else as JSON, below the home."""
        path = self.home / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return path

    def configure(self, **settings):
        path = self.home / ".zcode/advisor.config.json"
        self.write(path, (json.loads(path.read_bytes()) if path.exists() else {}) | settings)

    def processes(self):
        """Whatever runs with this home, however far it has detached itself."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.pid != os.getpid() and process.environ().get("HOME") == str(self.home):
                    # Read now: it may have ended by the time that a test asks.
                    process.info = {"name": process.name(), "cmdline": process.cmdline()}
                    found.append(process)
        return found

    def end_processes(self):
        while running := self.processes():
            for process in running:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            time.sleep(0.02)


def eventually(condition, seconds=20):
    """Wait until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still {value!r} after {seconds} s"
        time.sleep(0.05)
    return value
