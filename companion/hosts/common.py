"""What is the same for every host: the hook protocol, and the order of the steps of an install."""

import contextlib
import dataclasses
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path

from companion.core.events import Answer, History
from companion.core.messages import Message, UserError
from companion.hosts.base import Hook, Origin, Registration, Reply
from companion.hosts.configs import Config
from companion.hosts.payloads import parse_hook, render_reply
from companion.hosts.plugin import Files, fill_folder, folder_holds
from companion.system import paths
from companion.transport import deploy

# Enough for the last few steps, and little enough to read while a hook waits.
RECENT_BYTES = 512 * 2**10

_INSTALLED = Message("The advisor is installed for {host}.", "已为 {host} 安装顾问。")
_STILL_DISABLED = Message(
    "Its plugin is disabled in {host}, and stays so until you enable it there.",
    "它的插件在 {host} 中处于停用状态；在那里重新启用后才会生效。",
)
_OPEN_A_SESSION = Message(
    "Open a new session in {host}: hooks load when a session starts.",
    "请在 {host} 中新建一个会话：钩子只在会话开始时加载。",
)
_REMOVED = Message("The advisor is removed from {host}.", "已从 {host} 移除顾问。")
_NOT_INSTALLED = Message("The advisor was not installed for {host}.", "{host} 中没有安装顾问。")
_CANNOT_WRITE = Message("Can't write {path}: {cause}", "无法写入 {path}：{cause}")
_MAKE_WRITABLE = Message(
    "Check its permissions and the free disk space, then try again.", "请检查权限和磁盘剩余空间后重试。"
)


class PluginHost(ABC):
    """A `Host` that loads our hooks from a plugin folder."""

    name: str
    title: str

    @property
    def folder(self) -> Path:
        return paths.advisor_home() / "plugins" / self.name

    def parse(self, payload: bytes, env: Mapping[str, str], at: float) -> Hook:
        return parse_hook(payload, env, at)

    def render(self, hook: Hook, reply: Reply) -> bytes:
        return render_reply(hook, reply)

    def is_incomplete(self, hook: Hook) -> bool:
        return isinstance(hook.event, Answer) and not hook.event.text

    def complete(self, hook: Hook) -> Hook:
        if isinstance(hook.event, Answer) and not hook.event.text:
            with contextlib.suppress(UserError):
                match self.history(hook.origin, RECENT_BYTES).events:
                    case (*_, Answer(text=text)):
                        return dataclasses.replace(hook, event=hook.event.but(text=text))
        return hook

    @abstractmethod
    def history(self, origin: Origin, limit_bytes: int) -> History: ...

    def install(self, *, strict_guard: bool) -> list[Message]:
        # Whatever can be refused comes before the first write, and the host hears of the folder only once it is whole.
        folders = self._folders(strict_guard)
        configs = self._register(strict_guard)
        was_deployed = self.name in deploy.installed_hosts()
        try:
            with writing():
                deploy.deploy(self.name)
                for folder, files in folders.items():
                    fill_folder(folder, files)
                for config in configs:
                    config.save()
        except UserError:
            if not was_deployed:
                with contextlib.suppress(OSError):
                    self._remove_files()
            raise
        disabled = [_STILL_DISABLED.format(host=self.title)] if self._state() == "disabled" else []
        return [_INSTALLED.format(host=self.title), *disabled, self._next_step()]

    def uninstall(self) -> list[Message]:
        configs = self._unregister()
        was_there = self.folder.exists() or any(config.is_changed for config in configs)
        with writing():
            for config in configs:
                config.save()
            self._remove_files()
        return [(_REMOVED if was_there else _NOT_INSTALLED).format(host=self.title)]

    def registration(self, *, strict_guard: bool) -> Registration:
        """Raises `UserError` if the host's configuration can't be read."""
        state = self._state()
        if state != "installed":
            return state
        is_current = (
            self.name in deploy.installed_hosts()
            and deploy.is_current()
            and all(folder_holds(folder, files) for folder, files in self._folders(strict_guard).items())
            and not any(config.is_changed for config in self._register(strict_guard))
        )
        return "installed" if is_current else "outdated"

    @abstractmethod
    def _folders(self, strict_guard: bool) -> Mapping[Path, Files]:
        """The folders to write, with their files."""

    @abstractmethod
    def _register(self, strict_guard: bool) -> list[Config]:
        """The host's configuration with our entries, not yet saved."""

    @abstractmethod
    def _unregister(self) -> list[Config]:
        """The host's configuration without our entries, not yet saved."""

    @abstractmethod
    def _state(self) -> Registration:
        """What the host's configuration says, which is never `outdated`."""

    def _copies(self) -> Path | None:
        """Where the host keeps its own copies of our plugin."""
        return None

    def _next_step(self) -> Message:
        return _OPEN_A_SESSION.format(host=self.title)

    def _remove_files(self) -> None:
        deploy.withdraw(self.name)
        for folder in filter(None, (self.folder, self._copies())):
            shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = _CANNOT_WRITE.format(path=error.filename or paths.advisor_home(), cause=error.strerror or error)
        raise UserError("install_failed", message, _MAKE_WRITABLE) from error
