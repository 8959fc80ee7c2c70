"""Starting ZCode with a debug port."""

import asyncio
import contextlib
import socket
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from companion.core.messages import Message, UserError
from companion.system import paths, zcode_processes
from companion.system.files import read_json_object, unusable_file
from companion.system.processes import Identity
from companion.system.zcode_app import find_zcode, places_searched
from companion.system.zcode_processes import Finder, Instance

DEFAULT_PORT = 9333

_LAUNCH_SECONDS = 60
_POLL_SECONDS = 0.2

_BAD_PORT = Message('"port" must be a number from 1 to 65535', '"port" 必须是 1 到 65535 之间的数字')
_NOT_FOUND = Message("ZCode was not found. Looked in:\n{places}", "未找到 ZCode。已查找：\n{places}")
_NOT_FOUND_REMEDY = Message(
    'If it is elsewhere, set "zcodePath" in {file}.', '如果它在别处，请在 {file} 中设置 "zcodePath"。'
)
_FAILED = Message("{path} did not start: {cause}", "{path} 未能启动：{cause}")
_EXITED = Message("it exited with code {code}", "退出码为 {code}")
_NEVER_SEEN = Message("no process of it was seen", "没有见到它的进程")
_FAILED_REMEDY = Message(
    'Open ZCode yourself; reviews work without the badge. Check "zcodePath" in {file}.',
    '请自行打开 ZCode；没有徽章，审查也照常进行。请检查 {file} 中的 "zcodePath"。',
)


@dataclass(frozen=True)
class Application:
    """What advisor-companion.json says."""

    configured: str = ""
    port: int = DEFAULT_PORT

    @classmethod
    def read(cls) -> "Application":
        values = read_json_object(paths.companion_file())
        port = str(values.get("port") or DEFAULT_PORT).strip()
        if not (port.isdecimal() and len(port) <= 5 and 0 < int(port) < 65536):
            raise unusable_file(paths.companion_file(), _BAD_PORT)
        return cls(str(values.get("zcodePath") or ""), int(port))

    def executable(self) -> Path:
        if found := find_zcode(self.configured):
            return found
        places = "\n".join(f"  {place}" for place in ([self.configured] if self.configured else places_searched()))
        remedy = _NOT_FOUND_REMEDY.format(file=paths.companion_file())
        raise UserError("zcode_not_found", _NOT_FOUND.format(places=places), remedy)

    async def launch(self, env: Mapping[str, str]) -> Instance:
        """Returns once it has opened its port, or is seen to have none."""
        executable = await asyncio.to_thread(self.executable)
        try:
            child = await asyncio.to_thread(zcode_processes.launch, executable, free_port(self.port), env)
        except OSError as error:
            raise _failure(executable, error.strerror or str(error)) from error
        # On macOS the child is only `open`, which hands the start to the system.
        launched, finder = None if executable.parent.name == "MacOS" else Identity.of(child.pid), Finder(executable)
        threading.Thread(target=child.wait, daemon=True).start()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LAUNCH_SECONDS):
                while not child.returncode:
                    if (instance := await asyncio.to_thread(finder.find, launched)) and not instance.is_starting:
                        return instance
                    await asyncio.sleep(_POLL_SECONDS)
        raise _failure(executable, _EXITED.format(code=child.returncode) if child.returncode else _NEVER_SEEN)

    def show(self, env: Mapping[str, str]) -> None:
        """A second ZCode shows the first one's window, even a hidden one, and quits."""
        with contextlib.suppress(UserError, OSError):
            threading.Thread(target=zcode_processes.launch(self.executable(), None, env).wait, daemon=True).start()


def free_port(preferred: int) -> int:
    try:
        listener = socket.create_server(("127.0.0.1", preferred))
    except OSError:
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        return int(listener.getsockname()[1])


def _failure(executable: Path, cause: Message | str) -> UserError:
    remedy = _FAILED_REMEDY.format(file=paths.companion_file())
    return UserError("zcode_failed", _FAILED.format(path=executable, cause=cause), remedy)
