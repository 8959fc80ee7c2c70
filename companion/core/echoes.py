"""Keeping a council's report from coming back as the reviewer's input, when the agent prints, reads or repeats it."""

import re

LEFT_OUT = "[… a council's report, left out …]"

_TITLE = re.compile("## Council (?:Report|Abort)")
_MARK = re.compile(r"\[advisor:council [0-9a-f]{12}\]")
_FILE = re.compile(r"councils[/\\]council-[0-9a-f]{12}\.md\Z")


def council_mark(council_id: str) -> str:
    """What the last line of a report starts with."""
    return f"[advisor:council {council_id}]"


def without_report(text: str, path: str = "") -> str:
    """`path` is the file that the text was read from, if any."""
    if text and _FILE.search(path):
        return LEFT_OUT
    title = _TITLE.search(text)
    mark = title and _MARK.search(text, title.end())
    return text[: title.start()] + LEFT_OUT + text[mark.end() :] if title and mark else text
