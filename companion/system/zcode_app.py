"""Where the ZCode desktop application is installed."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

_PRODUCTS = ("ZCode", "ZCode Preview")
_LINUX_COMMANDS = ("zcode", "zcode-preview")


def find_zcode(configured: str = "") -> Path | None:
    """The executable. A configured path, which may be the application's folder, is never replaced by another."""
    # Explorer's "Copy as path" adds quotes.
    typed = configured.strip().strip('"')
    places = [Path(os.path.expanduser(os.path.expandvars(typed)))] if typed else places_searched()
    return next((path for place in places for path in _executables(place) if os.path.isfile(path)), None)


def places_searched() -> list[Path]:
    if sys.platform == "darwin":
        places = [root / "Applications" / f"{name}.app" for name in _PRODUCTS for root in (Path("/"), Path.home())]
    elif sys.platform == "win32":
        local = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local")
        roots = (local / "Programs", Path(os.environ.get("PROGRAMFILES", r"C:\Program Files")))
        places = [*(root / name for name in _PRODUCTS for root in roots), *_registered_folders()]
    else:
        places = [Path("/opt", name) for name in _PRODUCTS] + [Path("/usr/bin", name) for name in _LINUX_COMMANDS]
        places += sorted((Path.home() / "Applications").glob("[Zz][Cc]ode*.AppImage"), reverse=True)
    return list(dict.fromkeys(places))


def resources_dir(executable: Path) -> Path:
    folder = executable.resolve().parent
    return folder.parent / "Resources" if folder.name == "MacOS" else folder / "resources"


def _executables(place: Path) -> Iterator[Path]:
    yield place
    for name, command in zip(_PRODUCTS, _LINUX_COMMANDS, strict=True):
        yield from (place / "Contents/MacOS" / name, place / f"{name}.exe", place / command)


if sys.platform == "win32":
    import winreg

    def _registered_folders() -> Iterator[Path]:
        """The installer lets the user pick any folder, and records it only in the uninstall entry's icon."""
        for hive in (winreg.HKEY_CURRENT_USER, winreg.HKEY_LOCAL_MACHINE):
            uninstall = r"Software\Microsoft\Windows\CurrentVersion\Uninstall"
            with contextlib.suppress(OSError), winreg.OpenKey(hive, uninstall) as programs:
                for index in range(winreg.QueryInfoKey(programs)[0]):
                    with contextlib.suppress(OSError), winreg.OpenKey(programs, winreg.EnumKey(programs, index)) as key:
                        name = str(winreg.QueryValueEx(key, "DisplayName")[0])
                        if name.startswith("ZCode") and "advisor" not in name.lower():
                            yield Path(str(winreg.QueryValueEx(key, "DisplayIcon")[0]).lstrip('"')).parent
