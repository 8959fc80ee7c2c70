"""All that the pipeline remembers about a session. Every part is bounded, so a late step costs no more."""

import contextlib
from dataclasses import dataclass, field
from typing import Any

from pydantic import SerializeAsAny, ValidationError, field_validator

from companion.core.checkpoints import Progress, Trigger
from companion.core.checks import CHECKS
from companion.core.frozen import Frozen
from companion.core.messages import Locale
from companion.core.notes import Note
from companion.core.settings import Settings


class Turn(Frozen):
    number: int = 0
    is_open: bool = False
    is_command: bool = False  # it began with one of our slash commands
    reviews: int = 0
    continuations: int = 0
    held_by_check: bool = False


class SessionState(Frozen):
    turn: Turn = Turn()
    step: int = 0
    reviewed_step: int = 0
    language: Locale | None = None  # of the user's prompts
    progress: Progress = Progress()
    checks: dict[str, SerializeAsAny[Frozen]] = {}

    last_note_id: int = 0
    waiting: tuple[Note, ...] = ()
    said: tuple[Note, ...] = ()  # the latest notes, delivered or not
    dismissed: tuple[Note, ...] = ()
    raised_keys: tuple[str, ...] = ()
    notes_by_turn: dict[int, int] = {}  # a review can end after its turn has
    blockers: int = 0
    continued_by_reviewer: int | None = None  # the last turn that was

    notices: tuple[str, ...] = ()  # about the advisor itself, waiting to be told
    told: tuple[str, ...] = ()

    @field_validator("checks", mode="before")
    @classmethod
    def _revive_checks(cls, saved: dict[str, Any]) -> dict[str, Frozen]:
        """A check whose state has changed shape since it was saved starts afresh, and takes nothing else with it."""
        revived = {}
        for check in CHECKS:
            with contextlib.suppress(KeyError, ValidationError):
                revived[check.name] = check.state.model_validate(saved[check.name])
        return revived

    def locale(self, settings: Settings) -> Locale:
        return (self.language or "en") if settings.locale == "auto" else settings.locale


@dataclass
class Effects:
    """What a step asks of the world outside."""

    raised: list[Note] = field(default_factory=list)
    dropped: list[tuple[str, Note | None]] = field(default_factory=list)  # the reason, and the note if one was raised
    caps: list[str] = field(default_factory=list)  # settings whose limit was hit
    review: Trigger | None = None
    denial: Note | None = None
