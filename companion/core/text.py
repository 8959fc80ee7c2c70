"""Cutting and cleaning text that came from a user, an agent or a model."""

import re

QUOTE_LIMIT = 200

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\))")
# C0 and C1 controls but tab and newline, lone surrogates, and the invisible characters that reorder or hide text.
_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff\U000e0000-\U000e007f]"
)
_TAG_START = re.compile(r"<(?=[^\s\d=]| ?/)")  # a comparison such as `a < b` or `n<=3` stays as it is
_HAN = re.compile("[\u3400-\u9fff]")
_LATIN_WORD = re.compile("[A-Za-z]+")


def plain(text: str) -> str:
    """Remove terminal escapes and control characters. Tabs and newlines stay."""
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text))


def one_line(text: str) -> str:
    return " ".join(plain(text).split())


def shorten(text: str, limit: int) -> str:
    """Keep the start, in at most `limit` code points."""
    return text if len(text) <= limit else text[: max(limit - 1, 0)] + "…"


def cut_middle(text: str, limit: int, head_share: float = 0.35) -> str:
    """Keep both ends in at most `limit` code points, and mark the cut. Results and errors tend to come last."""
    if len(text) <= limit:
        return text
    room = limit - len(cut_mark(len(text)))
    if room <= 0:
        return shorten(text, limit)
    head = int(room * head_share)
    return text[:head] + cut_mark(len(text) - room) + text[len(text) - (room - head) :]


def cut_mark(count: int) -> str:
    return f"\n[… {count} characters cut …]\n"


def quote(text: str) -> str:
    """Make evidence safe to show: one short line in which nothing reads as a tag."""
    return shorten(_TAG_START.sub("‹", one_line(text)), QUOTE_LIMIT)


def is_chinese(text: str) -> bool:
    """Whether the writer works in Chinese. Such prompts are often mostly code, so a modest share is enough."""
    sample = cut_middle(text, 2000)
    han = len(_HAN.findall(sample))
    return han >= 2 and han * 4 >= len(_LATIN_WORD.findall(sample))
