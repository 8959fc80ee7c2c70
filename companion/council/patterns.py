"""Members' patterns, compiled for RE2, whose time grows only with the text's length times the pattern's size."""

import re
from typing import Any

import re2

from companion.council.project import Refused

MAX_PATTERN_CHARS = 500
_MAX_PROGRAM_SIZE = 5000

_GLOB_PART = re.compile(r"\*\*/|\*\*|\[[^\]]+\]|\{[^{}]*\}|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def compile_regex(pattern: str) -> Any:
    """It reads UTF-8 bytes."""
    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, 2**20
    try:
        compiled = re2.compile(f"(?m){pattern}".encode(errors="replace"), options)
    except re2.error:
        raise Refused("the pattern is too large or is not RE2, which has no look-around or back-references") from None
    if compiled.programsize > _MAX_PROGRAM_SIZE:
        raise Refused("the pattern is too large")
    return compiled


def compile_glob(pattern: str) -> Any:
    """To match the whole of a name that starts with `/`. A pattern with no folder in it matches at any depth."""
    return compile_regex(("/" if "/" in pattern else ".*/") + _translated(pattern.removeprefix("./")))


def _translated(pattern: str) -> str:
    return "".join(map(_translated_part, _GLOB_PART.findall(pattern)))


def _translated_part(part: str) -> str:
    if part in _WILDCARDS:
        return _WILDCARDS[part]
    if len(part) == 1:
        return str(re2.escape(part))
    if part[0] == "{":
        return f"(?:{'|'.join(map(_translated, part[1:-1].split(',')))})"
    # Web frameworks name folders `[id]`, so a class stands for its own spelling too.
    return f"(?:{part.replace('[!', '[^', 1)}|{re2.escape(part)})"
