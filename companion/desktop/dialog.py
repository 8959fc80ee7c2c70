"""A question in a small window of its own, for when there is no terminal."""

import html
import json
import string
import unicodedata
from collections.abc import Sequence

from companion.desktop import windows
from companion.system import paths
from companion.system.screen import has_screen, has_web_view

_FIRST_BUTTON = 100  # the answer is the exit code; lower ones mean a closed window or a crash
_WIDTH, _COLUMNS, _LINE_HEIGHT, _FRAME_HEIGHT, _MAX_HEIGHT = 520, 60, 22, 130, 640


async def ask(message: str, buttons: Sequence[str]) -> int | None:
    """The index of the button chosen. None if the window was closed, or none can be shown.

    The first button has the focus. Cancelling closes the window.
    """
    if not has_screen():
        return None
    try:
        child = windows.spawn("--dialog", json.dumps([message, *buttons]))
    except OSError:
        return None
    try:
        await windows.until(lambda: child.returncode is not None)
    finally:
        child.kill()
    chosen = child.returncode - _FIRST_BUTTON
    return chosen if 0 <= chosen < len(buttons) else None


def show(question: str) -> int:
    """The window's own side of `ask`. Returns the exit code."""
    if not has_web_view():
        return 1
    import webview

    message, *buttons = json.loads(question)
    window = webview.create_window(
        windows.TITLE, html=page(message, buttons), width=_WIDTH, height=_height(message), text_select=True, on_top=True
    )
    assert window is not None
    exit_code = 0

    def choose(index: int | None) -> None:
        nonlocal exit_code
        exit_code = 0 if index is None else _FIRST_BUTTON + index
        window.destroy()

    window.expose(choose)
    webview.start()
    return exit_code


def page(message: str, buttons: Sequence[str]) -> str:
    """All in one piece, since no server stands behind it."""

    def read(name: str) -> str:
        return (paths.bundled("inject") / "settings" / name).read_text("utf-8")

    return string.Template(read("dialog.html")).substitute(
        style=f"<style>{read('base.css')}</style>",
        script=f"<script>{read('dialog.js')}</script>",
        message=html.escape(message),
        buttons="".join(f'<button type="button">{html.escape(label)}</button>' for label in buttons),
    )


def _height(message: str) -> int:
    """An estimate; text that does not fit scrolls."""
    widths = (sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line) for line in message.splitlines())
    return min(_MAX_HEIGHT, _FRAME_HEIGHT + _LINE_HEIGHT * sum(width // _COLUMNS + 1 for width in widths))
