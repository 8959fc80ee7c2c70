"""Putting a frozen app's command on the user's PATH, and taking it off again."""

import ntpath
import os
import sys
from pathlib import Path

from companion.core.messages import Message, UserError
from companion.system.files import write_atomic

_PROFILE_LINE = b'\nexport PATH="$PATH:$HOME/.local/bin" # added by zcode-advisor\n'
_PROFILES = {"zsh": ".zshrc", "bash": ".bash_profile" if sys.platform == "darwin" else ".bashrc"}

_TAKEN = Message("{link} is another install's, and is left alone.", "{link} 属于另一份安装，未作改动。")
_UNKNOWN_SHELL = Message(
    "The command is in {folder}. Add that folder to PATH in your shell's settings.",
    "命令位于 {folder}。请在你的 shell 配置中把该文件夹加入 PATH。",
)


def add(command: Path) -> None:
    """Raises `UserError` if something is left for the user to do."""
    if sys.platform == "win32":
        _edit_registry(command.parent, wanted=True)
        return
    link = _link(command)
    if link.exists() and not link.samefile(command):
        raise UserError("path_taken", _TAKEN.format(link=link))
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(command)
    if link.parent in map(Path, os.get_exec_path()):
        return
    if (name := _PROFILES.get(Path(os.environ.get("SHELL", "")).name)) is None:
        raise UserError("unknown_shell", _UNKNOWN_SHELL.format(folder=link.parent))
    if name == ".bash_profile" and not (Path.home() / name).exists():
        name = ".profile"  # bash would stop reading it once the other is there
    with (Path.home() / name).open("a+b") as profile:
        profile.seek(0)
        if _PROFILE_LINE not in profile.read():
            profile.write(_PROFILE_LINE)


def remove(command: Path) -> None:
    if sys.platform == "win32":
        _edit_registry(command.parent, wanted=False)
        return
    if (link := _link(command)).resolve() == command.resolve():
        link.unlink()
    for profile in (Path.home() / name for name in (*_PROFILES.values(), ".profile")):
        if profile.is_file() and _PROFILE_LINE in (content := profile.read_bytes()):
            before, _, after = content.partition(_PROFILE_LINE)
            write_atomic(profile, before + (b"\n" if after and not before.endswith(b"\n") else b"") + after)


def edited_windows_path(path: str, folder: str, *, wanted: bool) -> str:
    """Every other entry stays as it is written, `%VARIABLES%` included."""

    def plain(entry: str) -> str:
        return ntpath.normcase(ntpath.normpath(entry.strip('"')))

    entries = path.split(";") if path else []
    others = [entry for entry in entries if plain(entry) != plain(folder)]
    if not wanted:
        return ";".join(others)
    return ";".join([*entries, folder]) if others == entries else path


def _link(command: Path) -> Path:
    return Path.home() / ".local/bin" / command.name


if sys.platform == "win32":
    import ctypes
    import winreg

    def _edit_registry(folder: Path, *, wanted: bool) -> None:
        """Not the installer's own work, since NSIS and `setx` cut a value off at 1,024 characters."""
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
            try:
                value, kind = winreg.QueryValueEx(key, "Path")
            except FileNotFoundError:
                value, kind = "", winreg.REG_EXPAND_SZ
            if (changed := edited_windows_path(value, str(folder), wanted=wanted)) == value:
                return
            winreg.SetValueEx(key, "Path", 0, kind, changed)
        # Once told, Explorer hands the new value to the programs that it starts.
        all_windows, setting_change, abort_if_hung, milliseconds = 0xFFFF, 0x1A, 2, 2000
        tell = ctypes.windll.user32.SendMessageTimeoutW
        tell(all_windows, setting_change, 0, "Environment", abort_if_hung, milliseconds, None)
