"""The CDP binding as an adapter over the table of operations, and pushing what each window's badges show."""

import asyncio
import contextlib
import logging
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from companion.controller.advisor import Advisor
from companion.controller.operations import badge, table
from companion.core.messages import Locale, Message, Problem
from companion.desktop import cdp
from companion.desktop.injection import Page
from companion.desktop.targets import Targets

_BEAT_SECONDS = 3  # link.js gives the controller up after three
_BEATS_BETWEEN_LOOKS = 4  # some states change with time alone, or in ZCode's own files
_GATHER_SECONDS = 0.15  # so that a burst of hooks makes one push

_UNREACHABLE = Message(
    "Can't attach to the debug port {port}, so there is no badge: {cause}",
    "无法连接调试端口 {port}，因此不显示徽章：{cause}",
)
_UNREACHABLE_REMEDY = Message("Quit ZCode and run `zcode-advisor`.", "请退出 ZCode，再运行 `zcode-advisor`。")
_FLOATING = Problem(
    "badge_floating",
    Message(
        "The badge floats in a corner, because ZCode's window has no composer toolbar that it knows.",
        "徽章悬浮在角落，因为在 ZCode 窗口中找不到它认识的输入框工具栏。",
    ),
    Message(
        "If a conversation is on screen, an update has changed ZCode's page: update the advisor. Reviews go on.",
        "如果屏幕上正显示对话，说明 ZCode 更新后页面有变：请更新顾问。审查照常进行。",
    ),
)

log = logging.getLogger(__name__)


class Screen(table.Arguments):
    """What a window shows. It says so at first, and after each change."""

    panes: Annotated[list[badge.Shown], Field(max_length=64)]
    open: str = ""  # the session whose panel is
    language: str = ""  # as chosen in ZCode
    floating: bool = False


class Request(table.Arguments):
    id: int
    session: str
    operation: str
    arguments: dict[str, Any] = {}


_INCOMING: TypeAdapter[Screen | Request] = TypeAdapter(Screen | Request)


async def attend(advisor: Advisor, port: int, pages: list[Page]) -> None:
    """Keep a badge in each of ZCode's windows until ZCode has gone. `pages` holds them meanwhile."""

    async def attend_page(page: Page) -> None:
        advisor.is_needed = True
        pages.append(page)
        try:
            await Window(advisor, page).attend()
        finally:
            pages.remove(page)

    try:
        async with cdp.connected(port) as connection:
            advisor.problems.pop("debug_port", None)
            log.info("Attached to port %d", port)
            await Targets(connection, attend_page).follow()
    except cdp.CdpError as error:
        message = _UNREACHABLE.format(port=port, cause=error)
        advisor.problems["debug_port"] = Problem("debug_port_unreachable", message, _UNREACHABLE_REMEDY)


class Window:
    def __init__(self, advisor: Advisor, page: Page) -> None:
        self._advisor, self._page = advisor, page
        self._screen = Screen(panes=[])
        self._system_language = ""
        self._changed = asyncio.Event()
        self._pushing = asyncio.Lock()
        self._pushed: cdp.Json = {}
        self._problem_key = f"badge {id(self)}"

    async def attend(self) -> None:
        self._advisor.listeners.append(self._changed.set)
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._keep_pushing())
                while True:
                    try:
                        message = _INCOMING.validate_json(await self._page.inbox.get())
                    except ValidationError as error:
                        log.warning("Unusable message from the badge: %s", error.errors()[0]["msg"])
                        continue
                    if isinstance(message, Screen):
                        await self._show(message)
                    else:
                        group.create_task(self._answer(message))
        finally:
            self._advisor.listeners.remove(self._changed.set)
            self._advisor.problems.pop(self._problem_key, None)

    async def _show(self, screen: Screen) -> None:
        self._screen = screen
        self._advisor.problems.pop(self._problem_key, None)
        if screen.floating:
            self._advisor.problems[self._problem_key] = _FLOATING
        if screen.language in ("", "system") and not self._system_language:
            self._system_language = await self._page.system_locale()
        await self._push(even_if_same=True)

    async def _answer(self, request: Request) -> None:
        """The session is the pane's, whatever the arguments say, and it must be on this window's screen."""
        self._advisor.idle_ticks = 0
        is_shown = any(pane.session == request.session for pane in self._screen.panes)
        entry = table.OPERATIONS.get(request.operation) if is_shown else None
        scope = {"session": request.session} if entry and issubclass(entry.arguments, badge.InPane) else {}
        answer = await self._call(request.operation if entry else "", request.arguments | scope)
        await self._push()
        await self._page.send({"id": request.id, **answer})

    async def _keep_pushing(self) -> None:
        while True:
            for _ in range(_BEATS_BETWEEN_LOOKS):
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), _BEAT_SECONDS)
                    await asyncio.sleep(_GATHER_SECONDS)
                await self._page.send({})
                if self._changed.is_set():
                    break
            self._changed.clear()
            await self._push()

    async def _push(self, *, even_if_same: bool = False) -> None:
        async with self._pushing:
            screen = self._screen
            badges = {pane.session: await self._call("badge", pane.model_dump()) for pane in screen.panes}
            panels = {
                name: await self._call("badge-panel", {"session": name}) for name in badges.keys() & {screen.open}
            }
            shown = {"locale": self._locale, "badges": badges, "panels": panels}
            if even_if_same or shown != self._pushed:
                self._pushed = shown
                await self._page.send({"shown": shown})

    async def _call(self, name: str, arguments: cdp.Json) -> cdp.Json:
        return await table.call(table.Caller(self._advisor, self._locale), "badge", name, arguments)

    @property
    def _locale(self) -> Locale:
        effective, chosen = self._advisor.configuration.effective(), self._screen.language
        language = self._system_language if chosen in ("", "system") else chosen
        if effective.settings.locale != "auto" or not language:
            return effective.screen_locale
        return "zh-CN" if language.lower().startswith("zh") else "en"
