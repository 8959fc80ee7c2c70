"""Debian's Chromium in ZCode's place: it speaks the same CDP as Electron.

with Chromium(user.home / "profile", stand_in(user.home).as_uri()) as browser:
    page = browser.page()
    page.click("document.querySelector('button')")
    assert page.evaluate("document.title") == "ZCode"
"""

import base64
import contextlib
import itertools
import json
import os
import shlex
import shutil
import socket
import subprocess
import urllib.request
from pathlib import Path

import psutil
from filelock import FileLock
from websockets.sync.client import connect

from tests.support.agents import from_npm
from tests.support.machine import INSTALLER_ENV, program
from tests.support.user import eventually

_STAND_IN = Path(__file__).with_name("stand_in")
_KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, " ": 32, "ArrowUp": 38, "ArrowDown": 40}
_QUIET = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--disable-extensions", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def command(profile):
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    return [program("chromium"), *_QUIET, *as_root, "--window-size=1100,900", f"--user-data-dir={profile}"]


def end_chromium(profile):
    """Chromium overwrites its environment, so its processes are known by their profile, which is this test's own."""
    for process in psutil.process_iter(["cmdline"]):
        if f"--user-data-dir={profile}" in " ".join(process.info["cmdline"] or ()):
            with contextlib.suppress(psutil.Error):
                process.kill()


def stand_in(folder, *, lexical=False):
    """A page with ZCode's DOM, at ZCode's path, under a strict CSP. Its functions are in stand_in/page.js."""
    renderer = shutil.copytree(_STAND_IN, folder / "out/renderer", dirs_exist_ok=True)
    (renderer / "editor.js").write_bytes(_bundled_lexical() if lexical else b"")
    return renderer / "index.html"


def _bundled_lexical():
    modules = from_npm("@lexical/plain-text", "0.53.0", "lexical").parents[1]
    bundler = [from_npm("esbuild", "0.25.0", "esbuild"), "--bundle", _STAND_IN / "editor.js"]
    with FileLock(modules.parent / "lock"):
        return subprocess.check_output(bundler, env={"PATH": INSTALLER_ENV["PATH"], "NODE_PATH": str(modules)})


def zcode_executable(folder):
    """A script that plays ZCode's executable, and notes the arguments of each start in `starts` beside it."""
    script = folder / "zcode"
    browser = shlex.join([*command(folder / "profile"), stand_in(folder).as_uri()])
    script.write_text(
        f'#!/bin/sh\necho "$* $ELECTRON_RUN_AS_NODE" >> {shlex.quote(str(folder / "starts"))}\n'
        f"{browser} \"$@\" &\ntrap 'kill $!; wait' TERM\nwait\n",
        encoding="utf-8",
    )
    script.chmod(0o755)
    return script


class Debugger:
    """The debug port of a Chromium that this test started."""

    def __init__(self, port):
        self.port = port
        self._connections = contextlib.ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._connections.close()

    def page(self, url_part=""):
        """The tab whose URL contains this, once it has loaded."""
        page = self._connect(eventually(lambda: self._tabs(url_part), 60)[0])
        page.until("document.readyState === 'complete' && location.href !== 'about:blank'")
        return page

    def open(self, url):
        page = self._connect(self._request("new", "PUT"))
        page.go(url)
        return page

    def _connect(self, tab):
        connection = connect(tab["webSocketDebuggerUrl"], proxy=None, max_size=None, max_queue=None, close_timeout=1)
        return Page(self._connections.enter_context(connection))

    def _tabs(self, url_part):
        with contextlib.suppress(OSError):
            return [tab for tab in self._request("list") if tab["type"] == "page" and url_part in tab["url"]]
        return []

    def _request(self, name, method="GET"):
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}/json/{name}", method=method)
        with urllib.request.urlopen(request, timeout=30) as response:
            return json.load(response)


class Chromium(Debugger):
    def __init__(self, profile, url, port=0):
        self._profile, announced = profile, profile / "DevToolsActivePort"
        profile.mkdir(parents=True, exist_ok=True)
        announced.unlink(missing_ok=True)
        self.process = subprocess.Popen(
            [*command(profile), f"--remote-debugging-port={port}", url],
            env={"HOME": str(profile), "PATH": os.defpath, "LANG": "C.UTF-8"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        super().__init__(port or int(eventually(lambda: announced.exists() and announced.read_text().split(), 60)[0]))

    def close(self):
        super().close()
        self.process.kill()
        self.process.wait()
        end_chromium(self._profile)


class Page:
    """`element` is always a JavaScript expression, since a selector can't reach into a shadow root."""

    def __init__(self, connection):
        self._connection = connection
        self._ids = itertools.count(1)

    def call(self, method, **params):
        number = next(self._ids)
        self._connection.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._connection.recv(60))).get("id") != number:
            pass
        assert "error" not in message, message
        return message["result"]

    def wait_for_event(self, method):
        while json.loads(self._connection.recv(60)).get("method") != method:
            pass

    def evaluate(self, expression):
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in result, result
        value = result["result"].get("value")
        return True if value == {} else value  # an element comes back as an empty object

    def until(self, expression, seconds=20):
        """Wait for a true value. An error counts as false, since the page may be between two documents."""

        def value():
            with contextlib.suppress(AssertionError):
                return self.evaluate(expression)

        return eventually(value, seconds)

    def go(self, url=None):
        """With no URL, reload."""
        self.evaluate("window.isOld = true")
        self.call("Page.navigate", url=url) if url else self.call("Page.reload")
        self.until("!window.isOld && document.readyState === 'complete'")

    def box(self, element):
        return self.until(
            f"""(element => {{
                element.scrollIntoView({{block: "nearest"}});
                const box = element.getBoundingClientRect();
                return box.width && box.toJSON();
            }})({element})"""
        )

    def click(self, element):
        box = self.box(element)
        where = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **where)

    def press(self, *keys):
        """Each is a character, or a name such as `Enter`."""
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            named = {"key": key, "windowsVirtualKeyCode": _KEY_CODES.get(key, 0)}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **named)
            self.call("Input.dispatchKeyEvent", type="keyUp", **named)

    def screenshot(self, path, **options):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot", **options)["data"]))
