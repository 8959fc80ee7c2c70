"""Starting the processes that show windows, and what the controller knows of the settings window."""

import asyncio
import contextlib
import subprocess
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from companion.desktop.access import Access
from companion.system import processes, runtime

TITLE = "ZCode Advisor"

_POLL_SECONDS = 0.1
_OPENING_SECONDS = 60  # a first start under a virus scanner is slow
_BROWSER_SECONDS = 20


@dataclass
class Panel:
    access: Access = field(default_factory=Access)
    pages: int = 0  # that are watching, in a window or a browser
    bring_forward: Callable[[], None] | None = None  # set while a window's process is connected
    opening: asyncio.Lock = field(default_factory=asyncio.Lock)


def spawn(*options: str) -> subprocess.Popen[bytes]:
    """A web view needs the main thread, and more memory than the controller may keep. Raises `OSError`."""
    child = processes.spawn_detached([*runtime.own_command(), "panel", *options], processes.inherited_environment())
    threading.Thread(target=child.wait, daemon=True).start()  # so that it leaves no zombie
    return child


async def open_settings(is_showing: Callable[[], bool]) -> bool:
    """Start the settings window. True once a page has really connected."""
    try:
        child = spawn("--window")
    except OSError:
        return False
    await until(lambda: is_showing() or child.returncode is not None, _OPENING_SECONDS)
    if child.returncode == 0:  # it has handed over to a browser, or to another window
        await until(is_showing, _BROWSER_SECONDS)
    return is_showing()


async def until(condition: Callable[[], bool], seconds: float | None = None) -> None:
    """Returns when the time is up, too."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not condition():  # noqa: ASYNC110 - what it waits for is in another process
                await asyncio.sleep(_POLL_SECONDS)
