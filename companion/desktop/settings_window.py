"""The settings window's own process. It gets its link over the private socket, so no code is in any argv."""

import contextlib
import html
import os
import threading
import time
import webbrowser
from collections.abc import Callable
from typing import Any

from companion.desktop import windows
from companion.desktop.access import write_private
from companion.system import paths, processes
from companion.system.screen import has_screen, has_web_view
from companion.transport import client

_RETRY_SECONDS = 1
_BLANK = '<meta name="color-scheme" content="light dark">'


def show() -> int:
    """Returns the exit code: 0 unless nothing could be shown."""
    if has_web_view():
        _show_in_web_view()
        return 0
    return 0 if has_screen() and _show_in_browser() else 1


def _show_in_web_view() -> None:
    import webview

    window = webview.create_window(
        windows.TITLE, html=_BLANK, width=1040, height=740, min_size=(520, 420), text_select=True, zoomable=True
    )
    assert window is not None

    def obey(order: dict[str, Any]) -> None:
        if "link" in order:
            window.load_url(order["link"])
        else:
            window.restore()
            window.show()

    def attend() -> None:
        """When a controller has gone, the page says so until the next one, after an upgrade say, takes over."""
        window.events.shown.wait()
        while True:
            with contextlib.suppress(client.ControllerDown):
                _call("attend-window", obey)
                return window.destroy()  # there is another window
            time.sleep(_RETRY_SECONDS)

    webview.start(threading.Thread(target=attend, daemon=True).start)


def _show_in_browser() -> bool:
    """Any user can read a browser's argv, so it gets a private file that forwards to the link."""
    link = _call("window-link")["result"]["link"]
    forward = paths.run_dir() / "panel.html"
    write_private(forward, f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(link)}">')
    env = processes.inherited_environment()  # a frozen app's libraries would break the browser
    os.environ.clear()
    os.environ.update(env)
    return webbrowser.open(forward.as_uri())


def _call(operation: str, on_progress: Callable[[dict[str, Any]], None] | None = None) -> dict[str, Any]:
    return client.call({"operation": operation, "arguments": {}, "locale": "en", "env": {}}, on_progress)
