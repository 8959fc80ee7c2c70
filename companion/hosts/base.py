"""What the rest of the program knows about a host."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from companion.core.events import Event, History
from companion.core.messages import Message

Registration = Literal["installed", "absent", "disabled", "outdated"]


class BadEvent(Exception):
    """The payload is not a hook event that we can use."""

    def __init__(self, reason: str, session_id: str = "") -> None:
        super().__init__(reason)
        self.session_id = session_id


@dataclass(frozen=True)
class Command:
    """One of our slash commands, found at the very start of a top-level session's prompt."""

    name: str  # without the slash: `advisor-status`, `council`
    arguments: str


@dataclass(frozen=True)
class Origin:
    """Enough to find a session in its host's own history."""

    session_id: str
    cwd: str = ""
    transcript: str = ""
    env: Mapping[str, str] = field(default_factory=dict)  # as the relay forwarded it


@dataclass(frozen=True)
class Hook:
    """One run of a hook. Its text is neither cut nor redacted yet."""

    name: str  # the host's event name: `PostToolUseFailure`
    origin: Origin
    event: Event
    command: Command | None = None
    is_guest: bool = False  # from a subagent that shares its parent's session id


@dataclass(frozen=True)
class Reply:
    """Text for the agent. On an `Answer` it continues the turn; with `deny` it refuses a `ToolRequest`."""

    text: str
    deny: bool = False


class Host(Protocol):
    name: str  # as in `--host`
    title: str

    def parse(self, payload: bytes, env: Mapping[str, str], at: float) -> Hook:
        """Turn a hook's input into an event, without I/O. Raises `BadEvent`, and nothing else."""

    def is_incomplete(self, hook: Hook) -> bool:
        """Whether the checks would miss something that only `complete` can supply."""

    def complete(self, hook: Hook) -> Hook:
        """Add a missing exit code or answer from the end of the host's history. Quick, and never raises."""

    def render(self, hook: Hook, reply: Reply) -> bytes:
        """What the hook prints: ASCII JSON."""

    def history(self, origin: Origin, limit_bytes: int) -> History:
        """The newest part of the host's own record, without our notes and commands. Raises `UserError`."""

    def batch_of(self, origin: Origin, call_id: str) -> str | None:
        """A value shared by the calls of one model step, if the history tells. Quick, and never raises."""

    def install(self, *, strict_guard: bool) -> list[Message]:
        """Register the plugin, and return what to tell the user. Repeatable. Raises `UserError`."""

    def uninstall(self) -> list[Message]:
        """Remove our entries and no others. Repeatable. Raises `UserError`."""

    def registration(self, *, strict_guard: bool) -> Registration:
        """`outdated`: registered, but `install` would now write something else."""
