"""Text in the forms that checks work with."""

import re
import zlib
from functools import lru_cache

MAX_SENTENCE = 400

_END = re.compile(r"(?<=[.!?]) |(?<=[。！？])")
_MARKUP = str.maketrans({"*": None, "`": None, "|": " ", "’": "'"})


@lru_cache(maxsize=2)  # several checks read the same text
def sentences(text: str) -> tuple[str, ...]:
    """What the writer says in their own words: no code blocks, block quotes or markup. Long ones come in pieces."""
    found: list[str] = []
    in_code = False
    for line in map(str.strip, text.splitlines()):
        if line.startswith("```"):
            in_code ^= line.count("```") == 1
        elif not in_code and not line.startswith(">"):
            for sentence in _END.split(" ".join(line.translate(_MARKUP).split())):
                found += (sentence[at : at + MAX_SENTENCE] for at in range(0, len(sentence), MAX_SENTENCE))
    return tuple(found)


def fingerprint(text: str) -> str:
    """Stands in for a text in a check's state."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
