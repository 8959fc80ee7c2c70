"""Advice, from the moment that a check or a model raises it."""

from typing import Literal

from companion.core.frozen import Frozen

Severity = Literal["nit", "concern", "blocker", "todo"]


class Verdict(Frozen):
    """The reviewer's answer."""

    severity: Literal["none", "nit", "concern", "blocker"]
    note: str = ""
    evidence: str = ""


class Anchor(Frozen):
    """The step that a note's evidence comes from, so that a later step can show the note to be stale."""

    step: int
    command: str = ""  # a command that failed
    path: str = ""  # a file that the quoted text was written to


class Note(Frozen):
    id: int = 0  # counts up within a session
    severity: Severity
    text: str
    evidence: str = ""
    source: str  # the name of a check, or of a model
    by_model: bool = False
    key: str = ""  # what a check's note is about; a dismissed key is not raised again
    turn: int = 0
    step: int = 0
    anchor: Anchor | None = None
    waits_for_prompt: bool = False
    holds_stop: bool = False  # a check's note that may continue the turn
