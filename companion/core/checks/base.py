"""What a check is: a pure function of an event and its own bounded state."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from companion.core.events import Event
from companion.core.frozen import Frozen
from companion.core.messages import Message
from companion.core.notes import Severity
from companion.core.settings import Settings

State = TypeVar("State", bound=Frozen)


@dataclass(frozen=True)
class Finding:
    text: Message
    evidence: str
    # What it is about. The pipeline raises a key once a session, so a finding that may recur puts the turn or the
    # step in it. Empty: never taken for a repeat.
    key: str = ""
    severity: Severity = "concern"
    # next: with the next reply. prompt: only with the next prompt. stop: continues the turn, under `checksHoldStop`.
    # deny: refuses a `ToolRequest`.
    delivery: Literal["next", "prompt", "stop", "deny"] = "next"


@dataclass(frozen=True)
class Questions:
    """Facts that a check needs for this event. Each costs I/O while the host waits, so ask rarely."""

    tracked: frozenset[str] = frozenset()
    batch: bool = False


@dataclass(frozen=True)
class Facts:
    """What was found out outside `core/`. Anything may be unknown."""

    tracked: Mapping[str, bool] = field(default_factory=dict)  # by path as asked: git tracks it, or would add it
    batch: str | None = None  # the same for calls that the agent made in parallel
    # By absolute path, what had uncommitted changes when the turn began: true if tracked, false if new to git.
    dirty: Mapping[str, bool] | None = None


@dataclass(frozen=True)
class Context:
    settings: Settings
    turn: int  # a turn can begin without a prompt, so compare this and don't count prompts
    step: int  # tool calls so far in the session, the current one included
    cwd: str = ""
    facts: Facts = field(default_factory=Facts)


@dataclass(frozen=True)
class Check(Generic[State]):
    name: str  # as in `disabledChecks`
    title: Message
    state: type[State]  # saved as JSON after every event; `state()` is how a session starts
    step: Callable[[State, Event, Context], tuple[State, Sequence[Finding]]]
    asks: Callable[[State, Event, Settings], Questions | None] | None = None
