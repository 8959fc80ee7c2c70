"""Starting the processes that show windows, and what the controller knows of the settings window."""

import asyncio
import subprocess
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from companion.desktop.access import Access
from companion.system import processes, runtime

TITLE = "ZCode Advisor"
OPENING_SECONDS = 30
POLL_SECONDS = 0.1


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
        async with asyncio.timeout(OPENING_SECONDS):
            while not is_showing():
                if child.returncode:  # 0 is no failure: it has handed over to a browser or another window
                    return False
                await asyncio.sleep(POLL_SECONDS)
    except OSError:  # a timeout is one
        return False
    return True
