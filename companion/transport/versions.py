"""Which of two versions is the newer."""

import re

_STAGES = {"dev": 0, "a": 1, "b": 2, "rc": 3, "": 4, "post": 5}


def is_newer(version: str, than: str) -> bool:
    return _rank(version) > _rank(than)


def _rank(version: str) -> tuple[int, ...]:
    """Our own versions only: three numbers and perhaps a stage, as in `1.2.0rc1`. Anything else is the oldest."""
    parts = re.match(r"(\d+)\.(\d+)\.(\d+)\.?(dev|a|b|rc|post|)(\d*)", version)
    if parts is None:
        return ()
    major, minor, patch, stage, number = parts.groups()
    return int(major), int(minor), int(patch), _STAGES[stage], int(number or 0)
