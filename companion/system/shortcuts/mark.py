"""How a shortcut of ours is told from another of the same name."""

from pathlib import Path

MARK = "A second opinion for ZCode (from `zcode-advisor shortcut`)"


def is_marked(file: Path, encoding: str = "utf-8") -> bool:
    return file.is_file() and MARK.encode(encoding) in file.read_bytes()
