"""The relay and the transport on Windows Python, under Wine."""

import json

import pytest

from tests.support.wine import Wine, windows_python
from tests.transport.installs import Install

pytestmark = [pytest.mark.opt_in("wine"), pytest.mark.timeout(900)]


class Windows:
    """A Windows venv that holds our package."""

    def __init__(self, user, folder, wine):
        self.install = Install(user, folder / "posix")
        self.install.notes_file = wine.profile / "notes.jsonl"
        self.run = wine.run
        libraries = [self.install.package.parent, windows_python() / "Lib/site-packages", folder / "libraries"]
        self.python = wine.make_venv(folder / "venv", libraries)

    def evaluate(self, expression):
        imports = "import json; from companion.transport import client, deploy"
        return json.loads(self.run([self.python, "-I", "-c", f"{imports}; print(json.dumps({expression}))"]))


@pytest.fixture
def windows(user, tmp_path):
    with Wine(user.env, tmp_path / "wine") as wine:
        yield Windows(user, tmp_path, wine)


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
