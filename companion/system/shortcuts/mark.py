"""How a shortcut of ours is told from another of the same name."""

from pathlib import Path

MARK = "Opens ZCode with a second opinion beside its agent"


def is_marked(file: Path, encoding: str = "utf-8") -> bool:
    return file.is_file() and MARK.encode(encoding) in file.read_bytes()
