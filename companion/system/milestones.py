"""Things that happen only once for a user. Each is an empty file, so it needs neither database nor lock."""

from pathlib import Path
from typing import Literal

from companion.system import paths
from companion.system.files import private_dir, write_atomic

Milestone = Literal["first-start", "autostart-chosen", "move-announced", "predecessor-disabled", "history-imported"]


def is_reached(milestone: Milestone) -> bool:
    return _file(milestone).exists()


def reach(milestone: Milestone) -> None:
    private_dir(paths.advisor_home())
    write_atomic(_file(milestone), b"")


def forget(*milestones: Milestone) -> None:
    for milestone in milestones:
        _file(milestone).unlink(missing_ok=True)


def _file(milestone: Milestone) -> Path:
    return paths.advisor_home() / "milestones" / milestone
