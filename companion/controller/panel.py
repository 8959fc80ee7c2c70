"""Serving the panel API from the table of operations."""

import asyncio
import contextlib
import logging
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from companion.controller.advisor import Advisor
from companion.controller.operations import table
from companion.controller.views import problem_view
from companion.core.messages import Locale, Message, Problem

if TYPE_CHECKING:
    from companion.desktop.api import Api

_DOWN = Message(
    "The settings window can't be served: {cause}. Reviews go on.", "无法提供设置窗口：{cause}。审查照常进行。"
)
_DOWN_REMEDY = Message(
    "Let this program listen on 127.0.0.1, then run `zcode-advisor stop` and try again.",
    "请允许本程序监听 127.0.0.1，然后运行 `zcode-advisor stop` 并重试。",
)
_FAILED = Problem(
    "internal_error",
    Message("The controller could not finish this.", "控制器未能完成此操作。"),
    Message("advisor.log in the state folder has the cause.", "原因见状态目录中的 advisor.log。"),
)

log = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def serving(advisor: Advisor) -> AsyncIterator[None]:
    """A failure here is a problem in `status`, and no more."""
    async with contextlib.AsyncExitStack() as parts:
        with _reported(advisor):
            listener = parts.enter_context(socket.create_server(("127.0.0.1", 0)))
            listener.setblocking(False)
            parts.enter_context(advisor.panel.access.published())
            advisor.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            server = advisor.in_background(_serve(advisor, listener))
            parts.push_async_callback(asyncio.wait, [server])
            parts.callback(server.cancel)
        yield


async def _serve(advisor: Advisor, listener: socket.socket) -> None:
    """Most controllers never get a request, so the first one loads the server: in a thread, as hooks can't wait."""

    def load() -> "Api":
        from companion.desktop.api import Api

        return Api(advisor.panel.access, _Operations(advisor))

    with _reported(advisor), listener:
        first, _ = await asyncio.get_running_loop().sock_accept(listener)
        api = await asyncio.to_thread(load)
        async with api.serving(listener, first):
            await asyncio.Future()


@contextlib.contextmanager
def _reported(advisor: Advisor) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        log.error("Panel API: %s", error)
        advisor.url = None
        advisor.problems["panel"] = Problem("panel_down", _DOWN.format(cause=error), _DOWN_REMEDY)


@dataclass(frozen=True)
class _Operations:
    advisor: Advisor

    def method_of(self, name: str) -> str | None:
        entry = table.OPERATIONS.get(name)
        if entry is None or "panel" not in entry.surfaces:
            return None
        return "GET" if entry.reads_only else "POST"

    def start(
        self, name: str, arguments: dict[str, Any], progress: Callable[[dict[str, Any]], None], left: asyncio.Event
    ) -> asyncio.Future[dict[str, Any]]:
        self.advisor.idle_ticks = 0
        caller = table.Caller(self.advisor, self._locale, progress=progress, left=left)
        answer: asyncio.Future[dict[str, Any]] = asyncio.Future()

        async def work() -> None:
            try:
                answer.set_result(await table.call(caller, "panel", name, arguments))
            finally:
                if not answer.done():
                    answer.set_result(self.refusal(_FAILED))

        self.advisor.in_background(work())
        return answer

    def refusal(self, problem: Problem) -> dict[str, Any]:
        return {"error": problem_view(problem, self._locale).model_dump()}

    @property
    def _locale(self) -> Locale:
        return self.advisor.configuration.effective().screen_locale
