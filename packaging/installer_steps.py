"""`zcode-advisor installer STEP`: what the installers ask of the app. A newer one asks an older app to `retire`."""

import contextlib
import io
import sys
from collections.abc import Callable
from pathlib import Path

from companion import __version__
from companion.core.messages import Message, UserError
from companion.desktop import tray_slot
from companion.hosts.registry import HOSTS
from companion.system import installer_shortcuts, processes, runtime, user_path
from companion.system.language import system_locale
from companion.transport import client
from companion.transport.owner import read_owner

_INSTALLED = Message("ZCode Advisor {version} is installed: {command}", "ZCode Advisor {version} 已安装：{command}")
_PATH_QUESTION = Message("Put the command on your PATH? [y/N] ", "是否将该命令加入 PATH？[y/N] ")
_ON_PATH = Message("A new terminal will know the command.", "新打开的终端即可使用该命令。")
_CANNOT_WRITE = Message("Can't write {path}: {cause}", "无法写入 {path}：{cause}")


def run(step: str) -> None:
    steps: dict[str, Callable[[Path], None]] = {
        "add-shortcuts": _add_shortcuts,
        "offer-path": _offer_path,
        "add-to-path": _add_to_path,
        "remove-shortcuts-and-path": _remove_shortcuts_and_path,
        "retire": _retire,
        "plugin-only": _install_plugin_only,
    }
    if step not in steps:
        sys.exit(f"The steps are: {', '.join(steps)}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe on Windows has the system's code page
    try:
        steps[step](Path(runtime.own_command()[0]))
    except UserError as error:
        sys.exit(_text(error.problem.message))
    except OSError as error:
        sys.exit(_text(_CANNOT_WRITE.format(path=error.filename, cause=error.strerror)))


def _add_shortcuts(command: Path) -> None:
    installer_shortcuts.add()
    print(_text(_INSTALLED.format(version=__version__, command=command)))


def _offer_path(command: Path) -> None:
    with contextlib.suppress(EOFError):
        if sys.stdin.isatty() and input(_text(_PATH_QUESTION)).strip().lower() in ("y", "yes", "ｙ", "是"):
            _add_to_path(command)


def _add_to_path(command: Path) -> None:
    user_path.add(command)
    print(_text(_ON_PATH))


def _remove_shortcuts_and_path(command: Path) -> None:
    installer_shortcuts.remove()
    user_path.remove(command)


def _retire(command: Path) -> None:
    """End everything that runs from this copy, for good, so that its files can be replaced or removed."""
    retired = command.with_stem("retired")
    programs = [command, Path(runtime.launcher_command()[0]), retired]
    if tray_slot.is_wanted():
        tray_slot.dismiss()  # Windows goes on showing the icon of a process that was killed
    owner = read_owner()
    if owner and owner.pid in [process.pid for process in processes.others_running(programs)]:
        client.stop_controller()
    processes.end(processes.others_running(programs))
    # With the command gone, no hook starts another controller. Windows lets a running program be renamed, not deleted.
    command.replace(retired)
    processes.end(processes.others_running(programs))  # one that a hook started meanwhile


def _install_plugin_only(_command: Path) -> None:
    """For the build's trial. On Windows `install` would repoint the builder's own Run key, whatever the home."""
    HOSTS["zcode"].install(strict_guard=False)


def _text(message: Message) -> str:
    return message.text(system_locale())
