"""A screen of the test's own, and a hand to work it."""

import importlib.util
import subprocess

import pytest

from tests.support.machine import program


class Screen:
    def __init__(self, user):
        self._user, self._xdotool = user, program("xdotool")

    def do(self, *words):
        run = subprocess.run([self._xdotool, *map(str, words)], env=self._user.env, capture_output=True, text=True)
        return run.stdout.split()

    def windows(self):
        return self.do("search", "--onlyvisible", "--name", "^ZCode Advisor$")

    def click_corner(self, left):
        """At the top left is nothing, so tabbing starts afresh. At the bottom right is a dialog's last button."""
        for window in self.windows():
            if size := self.do("getwindowgeometry", window):
                width, height = map(int, size[-1].split("x"))
                self.do("mousemove", "--window", window, *((4, 4) if left else (width - 50, height - 40)), "click", 1)

    def press(self, *keys):
        for window in self.windows():
            self.do("windowfocus", "--sync", window)
            self.do("key", "--delay", 80, *keys)


@pytest.fixture
def display(user, monkeypatch):
    command = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x900x24", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        user.env["DISPLAY"] = f":{server.stdout.readline().strip()}"
        monkeypatch.setenv("DISPLAY", user.env["DISPLAY"])
        yield
        server.terminate()


@pytest.fixture
def screen(user, display):
    if not importlib.util.find_spec("gi"):
        pytest.skip("PyGObject is not installed: it comes with the extra `gtk`, and needs gir1.2-webkit2-4.1")
    return Screen(user)
