"""Following ZCode's windows as they come and go."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qs, urlsplit

from companion.desktop.cdp import CdpError, Connection, Json
from companion.desktop.injection import Page

_RETRY_SECONDS = 2

log = logging.getLogger(__name__)


def is_renderer(target: Json) -> bool:
    """ZCode's own page: not its embedded browser, which is a `webview`, and none of its other windows."""
    try:
        url = urlsplit(target["url"])
    except ValueError:
        return False
    return (
        target["type"] == "page"
        and url.scheme == "file"
        and url.path.endswith("/out/renderer/index.html")
        and "update-status" not in parse_qs(url.query).get("windowKind", ())
    )


class Targets:
    """`attend` runs for each of ZCode's windows, and is cancelled when that closes or shows something else."""

    def __init__(self, connection: Connection, attend: Callable[[Page], Awaitable[None]]) -> None:
        self._connection = connection
        self._attend = attend
        self._tasks: dict[str, asyncio.Task[None]] = {}  # by target
        self._pages: dict[str, Page] = {}  # by CDP session

    async def follow(self) -> None:
        """Until the browser has gone."""
        await self._connection.tell(None, "Target.setDiscoverTargets", discover=True)
        async with asyncio.TaskGroup() as group:
            async for event in self._connection.events():
                self._take(event, group)
            for task in self._tasks.values():
                task.cancel()

    def _take(self, event: Json, group: asyncio.TaskGroup) -> None:
        method, params = event["method"], event.get("params", {})
        if page := self._pages.get(event.get("sessionId", "")):
            page.take(method, params)
        elif method in ("Target.targetCreated", "Target.targetInfoChanged"):
            target = params["targetInfo"]["targetId"]
            if not is_renderer(params["targetInfo"]):
                self._drop(target)
            elif target not in self._tasks:
                self._tasks[target] = group.create_task(self._keep_attached(target))
        elif method == "Target.targetDestroyed":
            self._drop(params["targetId"])
        elif method == "Target.detachedFromTarget" and params["sessionId"] in self._pages:
            target = params.get("targetId", "")
            if self._drop(target):
                self._tasks[target] = group.create_task(self._keep_attached(target))

    def _drop(self, target: str) -> bool:
        task = self._tasks.pop(target, None)
        return task is not None and task.cancel()

    async def _keep_attached(self, target: str) -> None:
        while True:
            try:
                await self._attach(target)
            except CdpError as error:
                log.info("Attaching to a window again: %s", error)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _attach(self, target: str) -> None:
        attached = await self._connection.call(None, "Target.attachToTarget", targetId=target, flatten=True)
        session = attached["sessionId"]
        page = self._pages[session] = Page(self._connection, session)
        try:
            await page.inject()
            await self._attend(page)
        finally:
            del self._pages[session]
            await page.leave()
