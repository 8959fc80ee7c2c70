"""What happens in a session, in terms that are the same for every host.

The journal stores these as JSON, so a new field needs a default and an old one keeps its meaning.
"""

from typing import Annotated, Literal

from pydantic import Field

from companion.core.frozen import Frozen

ToolKind = Literal["shell", "read", "search", "edit", "todo", "plan", "agent", "other"]
TodoStatus = Literal["pending", "in_progress", "completed", "deleted"]


class FileChange(Frozen):
    """One change by an edit tool. `before` and `after` hold the replaced passage, or the whole file if that changed."""

    path: str
    action: Literal["create", "edit", "overwrite", "delete"]
    before: str = ""
    after: str = ""
    # Whole-file line counts, taken before any text is cut. None when the host did not say.
    lines_before: int | None = None
    lines_after: int | None = None


class TodoItem(Frozen):
    id: str = ""
    content: str = ""
    status: TodoStatus | None = None


class TodoWrite(Frozen):
    """Either the whole list, or items to merge into it by id; there an empty field means "unchanged"."""

    items: tuple[TodoItem, ...]
    replaces: bool = True


class _Event(Frozen):
    at: float = 0  # seconds since the epoch; 0 when unknown


class SessionStart(_Event):
    type: Literal["start"] = "start"
    source: str = "startup"
    model: str = ""  # the agent's own


class Prompt(_Event):
    type: Literal["prompt"] = "prompt"
    text: str


class ToolCall(_Event):
    """A finished call: one step."""

    type: Literal["call"] = "call"
    call_id: str = ""
    tool: str  # the host's name for it, only to be shown
    kind: ToolKind = "other"
    command: str = ""  # of a shell call
    path: str = ""  # the file that was read or edited
    arguments: str = ""  # compact JSON of the input that `command`, `changes` and `todos` don't already hold
    output: str = ""
    exit_code: int | None = None
    failed: bool = False  # the host reported an error or a non-zero exit
    interrupted: bool = False
    background: bool = False  # it goes on running, so its result is not here
    changes: tuple[FileChange, ...] = ()  # what it changed or, if it failed, tried to
    todos: TodoWrite | None = None
    say: str = ""  # the agent's words before the call, from the host's history


class ToolRequest(_Event):
    """A call that is about to run. Only the task guard's strict modes ask for these, and they are not journalled."""

    type: Literal["request"] = "request"
    call: ToolCall


class Answer(_Event):
    """The agent wants to end its turn."""

    type: Literal["answer"] = "answer"
    text: str = ""
    continued: bool = False  # a Stop hook has already continued this turn
    background: bool = False  # tasks are still running


class Gap(_Event):
    """Something may have happened that is not on record: the advisor was off, or an event was unreadable."""

    type: Literal["gap"] = "gap"


Event = Annotated[SessionStart | Prompt | ToolCall | ToolRequest | Answer | Gap, Field(discriminator="type")]


class Entry(Frozen):
    """An event at its place in the journal."""

    turn: int  # from 1; 0 for what happened before the advisor was watching
    step: int  # tool calls so far in the session, this one included; 0 for an event that only the host's history has
    event: Event


class History(Frozen):
    """What the host itself recorded of a session, oldest first: prompts, calls and answers."""

    events: tuple[Event, ...] = ()
    rewound: tuple[Event, ...] = ()  # taken back by the user, and so not in `events`
    cut: bool = False  # older events were past the size limit
    bad_lines: tuple[int, ...] = ()  # of a transcript, counted from the first that was read
    cwd: str = ""
