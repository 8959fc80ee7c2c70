"""The relay and the transport on Windows Python, under Wine."""

import json
import os
import subprocess

import pytest

from tests.support.machine import CACHE, INSTALLER_ENV, program
from tests.transport.installs import Install

pytestmark = [pytest.mark.opt_in("wine"), pytest.mark.timeout(900)]


@pytest.fixture
def windows_python():
    folder = CACHE / "windows-python"
    if not (folder / "python.exe").exists():
        create = [program("micromamba"), "create", "-y", "-p", folder, "--platform", "win-64", "-c", "conda-forge"]
        subprocess.run([*create, "python=3.11", "psutil"], env=INSTALLER_ENV, check=True)
    return folder


class Windows:
    """A Windows venv that holds our package."""

    def __init__(self, user, folder, python):
        self.install = Install(user, folder / "posix")
        search = f"{self.path(python)};{self.path(python / 'Library/bin')}"
        self.env = user.env | {"WINEPREFIX": str(folder / "wine"), "WINEDEBUG": "-all", "WINEPATH": search}
        (folder / "wine").mkdir()
        # Wine's own services would hold on to the pipes of whichever program starts them.
        subprocess.run([program("wineserver"), "--persistent"], env=self.env, check=True)
        subprocess.run([program("wine"), "wineboot", "--init"], env=self.env, check=True, stdin=subprocess.DEVNULL)
        self.run([self.path(python / "python.exe"), "-m", "venv", "--without-pip", self.path(folder / "venv")])
        libraries = [self.install.package.parent, python / "Lib/site-packages", folder / "libraries"]
        link = f"import sys; sys.path += {[self.path(library) for library in libraries]!a}"
        (folder / "venv/Lib/site-packages/libraries.pth").write_text(link)
        self.python = self.path(folder / "venv/Scripts/python.exe")
        profile = self.evaluate("pathlib.Path.home().as_posix()").removeprefix("C:/")
        self.install.notes_file = folder / "wine/drive_c" / profile / "notes.jsonl"

    @staticmethod
    def path(path):
        return "Z:" + str(path).replace("/", "\\")

    def run(self, command, stdin=b"", env=None):
        # Wine hands its stderr on to every child, whatever the Windows program asks for, so we can't wait for its end.
        reading, writing = os.pipe()
        os.set_blocking(reading, False)
        with open(reading, "rb") as errors, open(writing, "wb") as stderr:
            options = {"env": self.env | (env or {}), "stdout": subprocess.PIPE, "stderr": stderr}
            result = subprocess.run([program("wine"), *command], input=stdin, timeout=30, **options)
            assert result.returncode == 0, errors.read()
        return result.stdout

    def evaluate(self, expression):
        imports = "import json, pathlib; from companion.transport import client, deploy"
        return json.loads(self.run([self.python, "-I", "-c", f"{imports}; print(json.dumps({expression}))"]))


@pytest.fixture
def windows(user, tmp_path, windows_python):
    machine = Windows(user, tmp_path, windows_python)
    yield machine
    subprocess.run([program("wineserver"), "--kill"], env=machine.env)


def test_hooks_start_and_reach_a_controller_that_outlives_them(windows):
    notes = windows.install
    windows.evaluate("[deploy.deploy('zcode'), deploy.deploy('codex')]")
    windowless, console = windows.evaluate("[deploy.hook_command(host, 'Stop') for host in ('zcode', 'codex')]")
    assert windowless[0].endswith("pythonw.exe")
    assert console[0].endswith("python.exe")

    assert windows.run(windowless, b"first") == b""
    assert [(event["text"], event["via"]) for event in notes.wait_for("event")] == [("first", "spool")]

    payload = "echo 你好\r\n\x1a\n".encode()
    for command in (windowless, console):
        assert windows.run(command, payload, {"zcode_advisor_model": "模型", "OTHER": "x"}) == payload
        assert notes.notes("event")[-1]["env"] == {"ZCODE_ADVISOR_MODEL": "模型"}
    assert windows.run(windowless, b"think") == b"think"
    assert windows.run(windowless, b"hang") == b""

    assert windows.evaluate("client.stop_controller()") is True
    assert len(notes.notes("stopped")) == 1
    assert windows.evaluate("[client.start_controller(), client.stop_controller()]") == [True, True]

    windows.evaluate("[deploy.withdraw('zcode'), deploy.withdraw('codex')]")
    assert windows.run(windowless, b"echo") == b""
    assert windows.evaluate("client.running()") is None
