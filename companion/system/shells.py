"""A command for a host that hands it to the user's shell."""

import re
import shlex
import sys
from collections.abc import Sequence

_BARE_WORD = re.compile(r"[\w:\\/.-]+")
_EXPANDS_IN_QUOTES = re.compile('[$`%"“”„]')
_SINGLE_QUOTE = re.compile("['‘’‚‛]")


def shell_line(argv: Sequence[str], *, windows: bool = sys.platform == "win32") -> str:
    """On Windows the shell is PowerShell as a rule, and cmd.exe otherwise. Where one line can suit both, it does."""
    if not windows:
        return shlex.join(argv)
    if _BARE_WORD.fullmatch(argv[0]) and not _EXPANDS_IN_QUOTES.search("".join(argv)):
        return " ".join(word if _BARE_WORD.fullmatch(word) else f'"{word}"' for word in argv)
    # Without `&`, PowerShell takes a quoted program for a string and prints it.
    return "& " + " ".join("'" + _SINGLE_QUOTE.sub(r"\g<0>\g<0>", word) + "'" for word in argv)
