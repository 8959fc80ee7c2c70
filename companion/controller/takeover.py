"""A ZCode that runs without a debug port: saying so once, and starting it again when that is wanted."""

import asyncio
from typing import TYPE_CHECKING

from companion.controller.views import runnable
from companion.core.messages import Message, Problem, UserError
from companion.desktop import dialog
from companion.system import zcode_processes
from companion.system.logout import Logout
from companion.system.processes import Identity

if TYPE_CHECKING:
    from companion.controller.attachment import Attachment

_POLL_SECONDS = 1
_QUIT_SECONDS = 20
_GRACE_SECONDS = 3  # in which an installer shows itself, or a logout ends this process too

OFFER = Message(
    "Restart ZCode now to get the badge? That interrupts any agent at work.",
    "现在重启 ZCode 以显示徽章吗？正在工作的智能体会被中断。",
)
_NO_PORT = Problem(
    "no_debug_port",
    Message(
        "ZCode is running without a debug port, so it shows no badge. Checks and reviews go on.",
        "ZCode 运行时未开启调试端口，因此不显示徽章。检查和审查照常进行。",
    ),
    Message("For the badge, quit ZCode and run `zcode-advisor`.", "如需徽章，请退出 ZCode，再运行 `zcode-advisor`。"),
)
_PORT_REFUSED = Problem(
    "debug_port_refused",
    Message(
        "ZCode was started with a debug port but opened none, so it shows no badge. Checks and reviews go on.",
        "启动 ZCode 时指定了调试端口，但它没有开启，因此不显示徽章。检查和审查照常进行。",
    ),
    Message("Use /advisor-status in a session instead.", "请改在会话中使用 /advisor-status。"),
)
_RESTARTED = Message("ZCode has been restarted.", "ZCode 已重启。")
_STILL_RUNNING = Message(
    "ZCode has not quit. Quit it from its menu or tray icon, and it will open again with the badge.",
    "ZCode 尚未退出。请从其菜单或托盘图标退出，它会带着徽章重新打开。",
)
_NOT_NOW = Message(
    "ZCode has quit, but was not started again: an update or a logout is under way, or it is back already.",
    "ZCode 已退出，但未重新启动：正在更新或注销，或者它已经重新运行。",
)
_LATER, _RESTART, _OK = Message("Not now", "暂不"), Message("Restart ZCode", "重启 ZCode"), Message("OK", "好")


class Portless:
    def __init__(self, attachment: "Attachment", identity: Identity) -> None:
        self.identity = identity
        # Starting it again would end the same way, and with `takeOver` the user could never quit.
        self.can_restart = attachment.remembered("launched") != identity
        self.problem = _NO_PORT if self.can_restart else _PORT_REFUSED
        self._attachment, self._advisor = attachment, attachment.advisor
        self._is_told = attachment.remembered("told") == identity
        self._is_restart_wanted = False
        self._failure: Message | None = _NOT_NOW
        self._window: asyncio.Task[None] | None = None
        self._watching = self._advisor.in_background(self._watch())

    def note_told(self) -> None:
        self._is_told = True
        self._attachment.remember("told", self.identity)

    def tell_in_window(self) -> None:
        self.note_told()
        if self._window is None or self._window.done():
            self._window = self._advisor.in_background(self._offer())

    def withdraw(self) -> None:
        """It was only slow to open its port."""
        self._watching.cancel()
        self._stand_down()

    async def restart(self) -> Message:
        """On the user's word. Raises `UserError` with what stood in the way."""
        self._is_restart_wanted = True
        await asyncio.to_thread(zcode_processes.ask_to_quit, self.identity)
        await asyncio.wait([self._watching], timeout=_QUIT_SECONDS)
        if self.identity.is_alive():
            raise UserError("not_restarted", _STILL_RUNNING)
        await asyncio.wait([self._watching])
        if self._failure:
            raise UserError("not_restarted", self._failure)
        return _RESTARTED

    async def _watch(self) -> None:
        advisor, logout, env = self._advisor, Logout(), zcode_processes.environment_of(self.identity)
        advisor.problems["zcode"] = self.problem
        advisor.changed()
        while self.identity.is_alive():
            # Only a launcher makes a controller resident, and one that a hook has started offers nothing.
            if not logout.has_begun() and advisor.is_resident and not self._is_told:
                self.tell_in_window()
            await asyncio.sleep(_POLL_SECONDS)
        self._stand_down()
        takes_over = advisor.is_resident and advisor.configuration.effective().settings.take_over
        if self.can_restart and (self._is_restart_wanted or takes_over):
            await asyncio.sleep(_GRACE_SECONDS)
            await self._start_again(logout, env)

    def _stand_down(self) -> None:
        if self._attachment.portless is self:
            self._attachment.portless = None
            self._advisor.problems.pop("zcode", None)
            self._advisor.changed()
        if self._window and not self._is_restart_wanted:
            self._window.cancel()

    async def _start_again(self, logout: Logout, env: dict[str, str]) -> None:
        async with self._attachment.launching:
            is_updating = await asyncio.to_thread(zcode_processes.is_updating)
            if is_updating or await self._attachment.look() or logout.has_begun():
                return
            try:
                await self._attachment.launch(env)
                self._failure = None
            except UserError as error:
                self._failure = error.problem.message

    async def _offer(self) -> None:
        if not self.can_restart:
            await self._ask([self.problem.message], [_OK])
        # The first button has the focus, and the user may be typing when the window appears.
        elif await self._ask([self.problem.message, OFFER], [_LATER, _RESTART]) == 1:
            try:
                await self.restart()
            except UserError as error:
                await self._ask([error.problem.message], [_OK])

    async def _ask(self, paragraphs: list[Message], buttons: list[Message]) -> int | None:
        locale = self._advisor.configuration.effective().screen_locale
        text = "\n\n".join(runnable(paragraph.text(locale)) for paragraph in paragraphs)
        return await dialog.ask(text, [button.text(locale) for button in buttons])
