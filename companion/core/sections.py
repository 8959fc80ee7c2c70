"""The tags that divide a model's input, and the cuts and quotes of the text between them."""

import re

from companion.core.text import cut_mark, shorten

CUT_MARK = re.compile(r"\n?\[… (\d{1,12}) characters cut …\]\n?")

# Our own tags, and the control tokens of chat templates.
_OPENS_TAG = re.compile(r"[<＜](?=\s*+/?\s*+log\s*+[:：]|[|｜]\w)", re.IGNORECASE)
_DIFF_SIGN = re.compile(r"^[+-]", re.MULTILINE)
_ELLIPSIS = re.compile(r"\[?(?:\.{3}|…)\]?")
_LOOK_ALIKES = str.maketrans("‹›“”‘’", "<>\"\"''", "`")
_SHORTEST_QUOTE = 3


def inert(text: str) -> str:
    """Keep quoted text from opening or closing a section. Its length stays the same."""
    return _OPENS_TAG.sub("‹", text)


def section(name: str, body: str, attributes: str = "") -> str:
    """Wrap quoted text. `attributes` must be our own words."""
    return f"<log:{name}{' ' if attributes else ''}{attributes}>\n{inert(body)}\n</log:{name}>\n"


def fitted_section(name: str, body: str, limit: int, head_share: float = 0.5) -> str:
    """A section of at most `limit` characters, or nothing if there is no text or no room."""
    room = limit - len(section(name, ""))
    return section(name, recut(body, room, head_share)) if body.strip() and room > 0 else ""


def recut(text: str, limit: int, head_share: float = 0.35) -> str:
    """Cut the middle of text that may have been cut before: the new mark counts what the ones it swallows stood for."""
    if len(text) <= limit:
        return text
    marks = list(CUT_MARK.finditer(text))
    room = limit - len(cut_mark(len(text) + sum(int(mark[1]) for mark in marks)))
    if room <= 0:
        return shorten(text, limit)
    start = int(room * head_share)
    end = len(text) - (room - start)
    swallowed = [mark for mark in marks if mark.end() > start and mark.start() < end]
    if swallowed:
        start, end = min(start, swallowed[0].start()), max(end, swallowed[-1].end())
    count = end - start + sum(int(mark[1]) - len(mark[0]) for mark in swallowed)
    return text[:start] + cut_mark(max(count, 1)) + text[end:]


def squeeze(text: str) -> str:
    """Drop what a model changes when it copies: spacing, the signs of a diff, and the kind of quotation mark."""
    return "".join(_DIFF_SIGN.sub("", text).translate(_LOOK_ALIKES).split())


def is_quoted(quote: str, text: str) -> bool:
    """Whether `quote` is in `text`. It may be in quotation marks, and may skip passages with an ellipsis."""
    pieces = [squeeze(piece) for piece in _ELLIPSIS.split(quote.strip().strip("\"'“”「」"))]
    longest = max(map(len, pieces))
    # Scraps joined by ellipses could be found in any text.
    if longest < _SHORTEST_QUOTE * sum(map(bool, pieces)) or not longest:
        return False
    squeezed, position = squeeze(text), 0
    for piece in pieces:
        if (position := squeezed.find(piece, position)) < 0:
            return False
        position += len(piece)
    return True
