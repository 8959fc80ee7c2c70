"""The settings window: opening it, and keeping it and its page in step with the controller."""

import asyncio

from companion import __version__
from companion.controller.advisor import Advisor
from companion.controller.operations.table import Arguments, Caller, operation
from companion.controller.views import Done, View
from companion.core.messages import Locale, Message, UserError
from companion.desktop import windows
from companion.system.runtime import shown_command

_PUSH_SECONDS = 1  # between two reports of change, so that a busy agent does not keep a page loading

IN_BROWSER = Message("The settings are open in your browser.", "设置页面已在浏览器中打开。")
_NO_WINDOW = Message("The settings window could not be opened.", "无法打开设置窗口。")
_NO_WINDOW_REMEDY = Message("Run `zcode-advisor panel` in a terminal.", "请在终端中运行 `zcode-advisor panel`。")


class HealthView(View):
    version: str
    locale: Locale  # of every message that the panel API gives
    paused: bool
    command: str  # how the user runs this program


class WindowView(View):
    window: bool  # its process is connected
    page: bool  # a page is watching, in that window or a browser


class LinkView(View):
    link: str


@operation("panel", reads_only=True)
async def health(caller: Caller, _: Arguments) -> HealthView:
    paused = caller.advisor.sessions.are_paused
    return HealthView(version=__version__, locale=caller.locale, paused=paused, command=shown_command())


@operation("panel", reads_only=True)
async def watch(caller: Caller, _: Arguments) -> Done:
    """Reports progress at once and after each change, until the page leaves. Meanwhile the controller stays."""
    advisor, changed = caller.advisor, asyncio.Event()

    async def push() -> None:
        while True:
            changed.clear()
            caller.progress({"changed": True})
            await asyncio.sleep(_PUSH_SECONDS)
            await changed.wait()

    advisor.is_needed = True
    advisor.panel.pages += 1
    advisor.listeners.append(changed.set)
    pushing = advisor.in_background(push())
    try:
        await caller.left.wait()
    finally:
        pushing.cancel()
        advisor.listeners.remove(changed.set)
        advisor.panel.pages -= 1
    return Done()


@operation("badge")
async def open_window(caller: Caller, _: Arguments) -> Done:
    """Returns when the page is showing. If it was already, no second one opens."""
    panel = caller.advisor.panel
    async with panel.opening:
        found = await raise_window(caller, Arguments())
        if not (found.window or found.page or await windows.open_settings(lambda: panel.pages > 0)):
            raise UserError("no_window", _NO_WINDOW, _NO_WINDOW_REMEDY)
    return Done(messages=[] if panel.bring_forward else [caller.say(IN_BROWSER)])


@operation()
async def raise_window(caller: Caller, _: Arguments) -> WindowView:
    """Bring the window to the front, if there is one."""
    _url(caller.advisor)
    if bring_forward := caller.advisor.panel.bring_forward:
        bring_forward()
    return await window_state(caller, Arguments())


@operation()
async def window_state(caller: Caller, _: Arguments) -> WindowView:
    panel = caller.advisor.panel
    return WindowView(window=panel.bring_forward is not None, page=panel.pages > 0)


@operation()
async def window_link(caller: Caller, _: Arguments) -> LinkView:
    advisor = caller.advisor
    advisor.is_needed = True
    return LinkView(link=advisor.panel.access.link(_url(advisor)))


@operation()
async def attend_window(caller: Caller, _: Arguments) -> Done:
    """A window's process takes its orders from here. The call ends at once if another window is open."""
    panel = caller.advisor.panel
    if not (await raise_window(caller, Arguments())).window:
        panel.bring_forward = lambda: caller.progress({"forward": True})
        try:
            caller.progress((await window_link(caller, Arguments())).model_dump())
            await caller.left.wait()
        finally:
            panel.bring_forward = None
    return Done()


def _url(advisor: Advisor) -> str:
    if advisor.url is None:
        problem = advisor.problems["panel"]
        raise UserError(problem.code, problem.message, problem.remedy)
    return advisor.url
