"""Putting the badge into one window, and talking to it.

The script runs in an isolated world, which alone has the binding: the page can neither see nor call it.
"""

import asyncio
import contextlib
import functools
import json
import re

from companion.desktop.cdp import CdpError, Connection, Json
from companion.system import paths

WORLD = "zcode-advisor"

_BINDING = "zcodeAdvisorSend"
_MODULES = ("words", "dom", "link", "composers", "light", "notes", "reviewer", "council", "panel", "badge", "main")
_MODULE_SYNTAX = re.compile(r"^import [^;]*;\n|^export ", re.MULTILINE)
_SYSTEM_LOCALE = (
    "Promise.race([window.zcode?.getSystemLocale?.(), new Promise(done => setTimeout(done, 200))]).catch(() => '')"
)
_MAX_MESSAGE_CHARS = 65536


@functools.cache
def script() -> str:
    """The modules, joined in the order of their imports, since an injected script can load nothing."""
    folder = paths.bundled("inject") / "badge"
    code = "\n".join(_MODULE_SYNTAX.sub("", (folder / f"{name}.js").read_text("utf-8")) for name in _MODULES)
    styles = "".join((folder / name).read_text("utf-8") for name in ("badge.css", "panel.css"))
    return f'(() => {{"use strict";\n{code}\nstart({json.dumps(styles)});\n}})();\n//# sourceURL={WORLD}.js'


class Page:
    def __init__(self, connection: Connection, session: str) -> None:
        self._connection, self._session = connection, session
        self._call = functools.partial(connection.call, session)
        self._context: int | None = None  # our world in the current document
        self.inbox: asyncio.Queue[str] = asyncio.Queue()

    async def inject(self) -> None:
        # Without both domains, the world and its binding do not survive a reload.
        await asyncio.gather(self._call("Page.enable"), self._call("Runtime.enable"))
        await self._call("Runtime.addBinding", name=_BINDING, executionContextName=WORLD)
        await self._call("Page.addScriptToEvaluateOnNewDocument", source=script(), worldName=WORLD, runImmediately=True)

    def take(self, method: str, params: Json) -> None:
        if method == "Runtime.bindingCalled" and params["name"] == _BINDING:
            self._context = params["executionContextId"]
            if len(params["payload"]) <= _MAX_MESSAGE_CHARS:
                self.inbox.put_nowait(params["payload"])
        elif method in ("Runtime.executionContextsCleared", "Inspector.targetCrashed"):
            self._context = None

    async def send(self, message: Json) -> None:
        """As an argument, never as code. It is lost if the document has gone; the next one will ask afresh."""
        if self._context is not None:
            await self._connection.tell(
                self._session,
                "Runtime.callFunctionOn",
                functionDeclaration="message => zcodeAdvisor.receive(message)",
                executionContextId=self._context,
                arguments=[{"value": message}],
            )

    async def system_locale(self) -> str:
        """What ZCode takes the system's language to be. Only its own world can ask."""
        return str(await self._evaluate(_SYSTEM_LOCALE) or "")

    async def bring_forward(self) -> bool:
        """False if the window is hidden, which CDP can't undo."""
        with contextlib.suppress(CdpError):
            await self._call("Page.bringToFront")
        return await self._evaluate("document.visibilityState") == "visible"

    async def leave(self) -> None:
        await self.send({"gone": True})
        await self._connection.tell(None, "Target.detachFromTarget", sessionId=self._session)

    async def _evaluate(self, expression: str) -> object:
        with contextlib.suppress(CdpError, TimeoutError):
            async with asyncio.timeout(2):
                answer = await self._call(
                    "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
                )
                return answer["result"].get("value")
        return None
