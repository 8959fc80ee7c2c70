"""Recognising a running ZCode, reading its debug port, starting it, and asking it to quit."""

import contextlib
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import psutil

from companion.system.processes import Identity, clean_environment, spawn_detached
from companion.system.zcode_app import resources_dir

STARTING_SECONDS = 20

_EXEC_SECONDS = 3  # a younger process may yet turn into another program
_PID_REUSE_SECONDS = 10  # after a longer pause, a stranger's pid may have passed to ZCode
_NAME = re.compile(r"zcode([ -]preview)?(\.exe)?", re.IGNORECASE)
_PORT_FLAG = re.compile(r"--remote-debugging-port=(\d+)")
# Electron's helpers and ZCode's agent are the same executable as the application.
_NOT_THE_APPLICATION = re.compile(r"\s--type=|\.[cm]?js\b|\bapp-server\b")
_UPDATER = re.compile(r"zcode[\w.]{0,80}(-updater|\.shipit)\b|^zcode([ -]preview)?-\d+\.\d\S*\.exe", re.IGNORECASE)


@dataclass(frozen=True)
class Instance:
    identity: Identity
    port: int | None
    is_starting: bool  # it is worth waiting for its port
    has_no_flag: bool  # so it will never open one


class Finder:
    """Remembers which processes are something else, so that looking again costs little."""

    def __init__(self, executable: Path | None) -> None:
        self.executable = executable
        self._strangers: set[int] = set()
        self._last_look = 0.0
        self._portless: list[Instance] = []

    def find(self, launched: Identity | None = None) -> Instance | None:
        """`launched` counts as ZCode whatever it is called: `zcodePath` may name a wrapper."""
        known = launched.pid if launched and launched.is_alive() else None
        pids = set(psutil.pids())
        if time.time() - self._last_look > _PID_REUSE_SECONDS:
            self._strangers.clear()
        self._last_look = time.time()
        self._strangers &= pids - {known}
        found = [one for one in self._portless if one.identity.is_alive()]
        for pid in pids - self._strangers - {one.identity.pid for one in found}:
            try:
                process = psutil.Process(pid)
                if pid == known or self._is_zcode(process):
                    found += filter(None, [_examine(process)])
                elif time.time() - process.create_time() > _EXEC_SECONDS:
                    self._strangers.add(pid)
            except (psutil.Error, OSError):
                self._strangers.add(pid)
        self._portless = [one for one in found if one.has_no_flag]
        return min(found, key=lambda one: (one.port is None, one.identity.started), default=None)

    def _is_zcode(self, process: psutil.Process) -> bool:
        program, configured = Path(process.exe()), self.executable and self.executable.resolve()
        if program.suffix == ".AppImage":  # only the mounter; the application runs from inside it
            return False
        # ZCode's command-line client has the same name, but is no Electron application.
        is_named = _NAME.fullmatch(program.name) and (resources_dir(program) / "app.asar").exists()
        is_script = configured and sys.platform != "win32" and _runs_script(process, self.executable)
        return (
            bool(is_named or is_script or program == configured)
            and not _NOT_THE_APPLICATION.search(" ".join(process.cmdline()))
            and "ELECTRON_RUN_AS_NODE" not in _environment(process)
            and process.username() == psutil.Process().username()
            and _shares_home(process)
        )


def launch(executable: Path, port: int | None, env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    """If ZCode is running already, this brings its window forward. Raises `OSError`."""
    command = [str(executable)]
    if sys.platform == "darwin" and executable.parent.name == "MacOS":
        # Started directly, it would ask for the microphone and the screen in our name, not its own.
        command = ["/usr/bin/open", "-a", str(executable.parents[2]), "--args"]
    flags = [f"--remote-debugging-port={port}"] if port else []
    return spawn_detached([*command, *flags], {k: v for k, v in env.items() if k != "ELECTRON_RUN_AS_NODE"})


def ask_to_quit(identity: Identity) -> None:
    """Never by force: an agent may be at work. On Windows this closes the window, which may only hide it."""
    with contextlib.suppress(psutil.Error, OSError):
        if identity.is_alive() and sys.platform == "win32":
            spawn_detached(["taskkill", "/PID", str(identity.pid)], clean_environment()).wait()
        elif identity.is_alive():
            psutil.Process(identity.pid).terminate()


def environment_of(identity: Identity) -> dict[str, str]:
    """Empty if it can't be read. On Linux a process that sets its title may overwrite it."""
    with contextlib.suppress(psutil.Error):
        env = _environment(psutil.Process(identity.pid))
        return env if "PATH" in env else {}
    return {}


def is_updating() -> bool:
    """Whether ZCode's installer or, on macOS, Squirrel's ShipIt is running."""
    return any(
        _UPDATER.search(" ".join([process.info["name"] or "", *(process.info["cmdline"] or ())[:2]]))
        and _shares_home(process)
        for process in psutil.process_iter(["name", "cmdline"])
    )


def _examine(process: psutil.Process) -> Instance | None:
    """ZCode's title replaces its arguments on macOS and Linux, but Chromium repeats the flag to each renderer."""
    family = dict(_family(process))
    lines = family.values()
    wanted = next((int(flag[1]) for line in lines if (flag := _PORT_FLAG.search(line))), None)
    mains = [member for member, line in family.items() if wanted is not None and "--type=" not in line]
    ports = {port for member in mains for port in _listening_ports(member)}
    port = wanted if wanted in ports else ports.pop() if wanted == 0 and len(ports) == 1 else None
    age, has_arguments = time.time() - process.create_time(), os.sep in family.get(process, "")
    would_show = any("--type=renderer" in line for line in lines) or (has_arguments and age > _EXEC_SECONDS)
    has_no_flag = wanted is None and would_show
    is_starting = port is None and not has_no_flag and age < STARTING_SECONDS
    identity = Identity.of(process.pid)
    return Instance(identity, port, is_starting, has_no_flag) if identity else None


def _family(process: psutil.Process) -> Iterator[tuple[psutil.Process, str]]:
    """With their command lines. A browser that the agent has started descends from ZCode too, and is left out."""
    resources = resources_dir(Path(process.exe()))
    is_wrapper = not (resources / "app.asar").exists()
    for member in (process, *process.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            if is_wrapper or Path(member.exe()).resolve().is_relative_to(resources.parent):
                yield member, " ".join(member.cmdline())


def _listening_ports(process: psutil.Process) -> Iterator[int]:
    with contextlib.suppress(psutil.Error):
        for socket in process.net_connections("tcp4"):
            if socket.status == psutil.CONN_LISTEN and socket.laddr and socket.laddr.ip in ("127.0.0.1", "0.0.0.0"):
                yield socket.laddr.port


def _runs_script(process: psutil.Process, script: Path | None) -> bool:
    """An editor that has the script open names it too, but does not run under an interpreter's name."""
    words = process.cmdline()
    return words[1:2] == [str(script)] and bool(re.fullmatch(r"\w*sh|python[\d.]*|node", Path(words[0]).name, re.I))


def _shares_home(process: psutil.Process) -> bool:
    """One with another home has another ~/.zcode, and so another controller."""
    home = _environment(process).get("USERPROFILE" if sys.platform == "win32" else "HOME")
    return home is None or Path(home) == Path.home()


def _environment(process: psutil.Process) -> dict[str, str]:
    with contextlib.suppress(psutil.Error, OSError):
        return process.environ()
    return {}
