"""`.desktop` files, which Linux desktops read for their menus and at login."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from companion.system.location import icon_file
from companion.system.runtime import APP_NAME

FILE_NAME = "zcode-advisor.desktop"

_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def folder(variable: str, default: str) -> Path:
    """The specification has a relative path ignored."""
    named = Path(os.environ.get(variable, ""))
    return named if named.is_absolute() else Path.home() / default


def exec_line(argv: Sequence[str]) -> str:
    return _line("Exec", " ".join(map(_quoted, argv)))


def desktop_entry(argv: Sequence[str], comment: str) -> bytes:
    values = {
        "Type": "Application",
        "Name": APP_NAME,
        "Comment": comment,
        "Icon": str(icon_file()),
        "TryExec": argv[0],  # once the program is gone, the desktop ignores the entry
        "Terminal": "false",
        "Categories": "Development;",
    }
    lines = ["[Desktop Entry]", *(_line(key, value) for key, value in values.items()), exec_line(argv), ""]
    return os.fsencode("\n".join(lines))


def _line(key: str, value: str) -> str:
    return f"{key}={value.translate(_ESCAPES)}"


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w./-]+", word):
        return word
    return '"' + re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%") + '"'
