"""`panel`."""

import asyncio
import os
from typing import Annotated

import typer

from companion.cli.remote import ask, controller_running
from companion.cli.terminal import say
from companion.controller.operations import window
from companion.controller.operations.table import Arguments
from companion.core.messages import Message
from companion.desktop import access, dialog, settings_window, windows

_IN_WINDOW = Message("The settings window is open.", "设置窗口已打开。")
_BY_HAND = Message(
    "No window could be opened. Open this link in a browser on this machine; it works once, for {minutes} minutes:",
    "无法打开窗口。请在本机的浏览器中打开下面的链接；它只能使用一次，{minutes} 分钟内有效：",
)


def panel(
    is_window: Annotated[bool, typer.Option("--window", hidden=True)] = False,
    question: Annotated[str, typer.Option("--dialog", hidden=True)] = "",
) -> None:
    """Open the settings window."""
    if is_window or question:  # this is a window's own process: a frozen app has no other way in
        # pywebview's threads can wait for ever on a window that has closed, and a normal exit would wait for them.
        os._exit(settings_window.show() if is_window else dialog.show(question))

    def state() -> window.WindowView:
        return ask(window.window_state, Arguments())

    with controller_running():
        found = ask(window.raise_window, Arguments())
        # Not `open-window`: the controller may lack this shell's screen, input method and choice of browser.
        if found.window or found.page or asyncio.run(windows.open_settings(lambda: state().page)):
            say(_IN_WINDOW if state().window else window.IN_BROWSER)
        else:
            say(_BY_HAND.format(minutes=access.CODE_SECONDS // 60), ask(window.window_link, Arguments()).link)
