"""Reading the old and the new text out of a sed program, a patch, or a script that edits a file."""

import re
from collections.abc import Iterator
from itertools import islice

Swap = tuple[str | None, str | None]  # before and after; None where the source doesn't show it

_MAX_ITEMS = 12

_ADDRESS = r"(?:[\d$+]++|/(?:[^/\\\n]|\\.)*+/)"
_SED_COMMAND = re.compile(
    rf"""[\s;{{}}]*+(?P<address>{_ADDRESS}(?:,{_ADDRESS})?)?[\s{{]*+
    (?: s(?P<mark>[^\w\s\\])(?P<old>(?:\\.|(?!(?P=mark))[^\\])*+)
         (?P=mark)(?P<new>(?:\\.|(?!(?P=mark))[^\\])*+)(?P=mark)\w*+
      | (?P<verb>[aic])\\?(?P<text>.*)
      | d )""",
    re.VERBOSE | re.DOTALL,
)
_BACK_REFERENCE = re.compile(r"\\\d|\$\d|(?<!\\)&")
_PATTERN_SYNTAX = re.compile(r"\\s[*+]?|\\b|\.[*+]\??|\^|\$$|\\(?=\W)")

_STRING = (
    r'''[rbf]?(?:"""(?:[^"]|"(?!""))*+"""|\'\'\'(?:[^']|'(?!''))*+\'\'\'|"(?:[^"\\\n]|\\.){0,999}+"'''
    r"""|'(?:[^'\\\n]|\\.){0,999}+')"""
)
_VALUE = rf"(?:{_STRING}|\w{{1,60}}+)"
_VARIABLE = re.compile(rf"\b(\w{{1,60}}+) ?= ?(?:(?:pathlib\.)?Path\()?({_STRING})")
_SAVE = re.compile(
    rf"""open\(({_VALUE}), ?(?:mode=)?['"](?:[wa]|r\+)|Path\(({_VALUE})\)\.write_"""
    rf"""|\b(\w{{1,60}}+)\.write_(?:text|bytes)\("""
    rf"""|(?:writeFile(?:Sync)?|File\.write|fileinput\.\w+(?=.{{0,200}}inplace))\(({_VALUE})"""
)
_REPLACE = re.compile(
    rf"\.(?:replace|replaceAll|g?sub)\(\s*+({_VALUE}|/(?:[^/\\\n]|\\.){{1,300}}+/\w*+),\s*+({_VALUE})\s*+[,)]"
)
_NEW_LINE = re.compile(rf"(?:\w\[[\w +:-]{{1,30}}\] ?= ?\[?|(\.insert)\([\w +-]{{1,30}}, ?)({_STRING})")
_DROPPED_LINE = re.compile(rf"\bif ({_STRING}) not in \w")
_DELETED_LINES = re.compile(r"\bdel \w{1,30}\[")
# A call of the script's own helper, as in `swap("a.py", "old", "new")`.
_HELPER_CALL = re.compile(rf"^ *+\w{{1,60}}+\(\s*+({_VALUE}),\s*+({_VALUE}),\s*+({_VALUE})\s*+[,)]", re.MULTILINE)
_PATCHED_FILE = re.compile(r"(?:\+\+\+ (?:b/)?|\*\*\* (?:Update|Add) File: )([^\t]+)")


def read_sed(program: str) -> Iterator[Swap]:
    at = 0
    while command := _SED_COMMAND.match(program, at):
        at = command.end()
        addressed = _matched_text(command["address"].split("/")[1]) if "/" in (command["address"] or "") else None
        if command["mark"]:
            old = _matched_text(command["old"]) or addressed
            kept = _BACK_REFERENCE.sub(lambda _: old or "", command["new"][:1000])  # noqa: B023
            yield old, _unescape(kept) + (addressed or "" if command["old"] == "^" else "")
        elif command["verb"]:
            yield addressed if command["verb"] == "c" else "", _unescape(command["text"])
        else:
            yield addressed, ""


def _matched_text(pattern: str) -> str:
    return _PATTERN_SYNTAX.sub("", pattern[:1000].replace("\\n", "\n"))


def _unescape(text: str) -> str:
    return text.replace("\\n", "\n").replace("\\t", "\t").replace("\\", "")


def read_script(source: str) -> tuple[list[str], list[Swap]]:
    """The files that a Python, JavaScript or Ruby script saves, and the replacements that it makes."""
    if "write" not in source and "print(" not in source:
        return [], []
    saved = [save[save.lastindex or 0] for save in islice(_SAVE.finditer(source), _MAX_ITEMS)]
    if not saved:
        return [], []
    variables = dict(_VARIABLE.findall(source))

    def value(token: str) -> str | None:
        token = variables.get(token, token)
        if token.startswith("/"):
            return _matched_text(token[1:].rpartition("/")[0])
        if token[-1] not in "'\"":
            return None
        text = token.lstrip("rbf")
        width = 3 if text[:3] in ('"""', "'''") else 1
        return _matched_text(text[width:-width]) if token[0] == "r" else _unescape(text[width:-width])

    swaps: list[Swap] = [(value(old), value(new)) for old, new in _REPLACE.findall(source)[:_MAX_ITEMS]]
    swaps += [("" if inserts else None, value(new)) for inserts, new in _NEW_LINE.findall(source)[:_MAX_ITEMS]]
    swaps += [(value(old), "") for old in _DROPPED_LINE.findall(source)[:_MAX_ITEMS]]
    swaps += [(None, "")] if _DELETED_LINES.search(source) else []
    if not any(map(value, saved)):
        calls = _HELPER_CALL.findall(source)[:_MAX_ITEMS]
        saved, swaps = [call[0] for call in calls], [(value(old), value(new)) for _, old, new in calls]
    return list(dict.fromkeys(filter(None, map(value, saved)))), swaps


def read_patch(patch: str) -> list[tuple[str, str, str]]:
    """Path, old text and new text for each file of a unified diff or an `apply_patch` envelope."""
    files: list[tuple[str, list[str], list[str]]] = []
    for line in patch.splitlines():
        if header := _PATCHED_FILE.match(line):
            files.append((header[1], [], []))
        elif files and not line.startswith("--- "):
            _, before, after = files[-1]
            if line[:1] in " -":
                before.append(line[1:])
            if line[:1] in " +":
                after.append(line[1:])
    return [(path, "\n".join(before), "\n".join(after)) for path, before, after in files]
