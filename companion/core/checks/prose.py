"""Text in the forms that checks work with."""

import re
import zlib
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any

import re2

MAX_SENTENCE = 400

_END = re.compile(r"(?<=[.!?]) |(?<=[。！？])")
_MARKUP = str.maketrans({"*": None, "`": None, "|": " ", "’": "'"})


@lru_cache(maxsize=2)  # several checks read the same text
def sentences(text: str) -> tuple[str, ...]:
    """What the writer says in their own words: no code blocks, block quotes or markup. Long ones come in pieces."""
    found: list[str] = []
    in_code = False
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("```"):
            in_code ^= line.count("```") == 1
        elif not in_code and not line.startswith(">"):
            for sentence in _END.split(" ".join(line.translate(_MARKUP).split())):
                found += (sentence[at : at + MAX_SENTENCE] for at in range(0, len(sentence), MAX_SENTENCE))
    return tuple(found)


def ends(said: Sequence[str], room: int = 2500) -> Sequence[str]:
    """The sentences in the first and the last `room` characters. That is where a long answer sums up."""
    offsets = list(accumulate(len(sentence) + 10 for sentence in said))
    return [sentence for sentence, at in zip(said, offsets, strict=True) if at <= room or at > offsets[-1] - room]


@cache
def scanner(pattern: str) -> Any:
    """An RE2 pattern for UTF-8 bytes: one quick pass over a long text. To it, Chinese ends an English word."""
    options = re2.Options()
    options.never_capture = True
    options.log_errors = False
    options.max_mem = 4 * 2**20
    return re2.compile(pattern.encode(), options)


def fingerprint(text: str) -> str:
    """Stands in for a text in a check's state."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
