"""The language that the user's system speaks."""

import contextlib
import os
import plistlib
import sys
from pathlib import Path

from companion.core.messages import Locale


def system_locale() -> Locale:
    named = (os.environ.get(variable) for variable in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, named), "") or _desktop_language()
    return "zh-CN" if name.lower().startswith("zh") else "en"


def _desktop_language() -> str:
    """A program that a shortcut starts has no LANG."""
    if sys.platform == "win32":
        import ctypes
        import locale

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    with contextlib.suppress(OSError, ValueError, LookupError):
        preferences = plistlib.loads((Path.home() / "Library/Preferences/.GlobalPreferences.plist").read_bytes())
        return str(preferences["AppleLanguages"][0])
    return ""
