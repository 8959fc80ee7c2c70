"""What of an event may be journalled: no terminal escapes, no secrets, and a bounded size."""

from companion.core.echoes import without_report
from companion.core.events import Answer, Event, FileChange, Prompt, SessionStart, TodoWrite, ToolCall, ToolRequest
from companion.core.redaction import Redactor
from companion.core.text import cut_mark, cut_middle, plain

OUTPUT_LIMIT = 16_000
TEXT_LIMIT = 32_000  # a prompt, an answer, a command, or one side of a change
CHANGES_LIMIT = 96_000  # all sides of all changes of one call
ASIDE_LIMIT = 8000  # other arguments, and the agent's words before a call
NAME_LIMIT = 500
MAX_CHANGES = 50
MAX_TODOS = 100
_MARGIN = 8000  # read past each cut, to see the whole of a secret that lies across it


def admit(event: Event, redactor: Redactor) -> Event:
    match event:
        case Prompt() | Answer():
            return event.but(text=clean(without_report(event.text), TEXT_LIMIT, redactor))
        case ToolCall():
            return _admit_call(event, redactor)
        case ToolRequest():
            return event.but(call=_admit_call(event.call, redactor))
        case SessionStart():
            source, model = (clean(name, NAME_LIMIT, redactor) for name in (event.source, event.model))
            return event.but(source=source, model=model)
    return event


def length(event: Event) -> int:
    """Roughly how many characters `admit` is given."""
    match event:
        case Prompt() | Answer():
            return len(event.text)
        case ToolCall():
            sides = (side for change in event.changes[:MAX_CHANGES] for side in (change.before, change.after))
            todos = (item.content for item in (event.todos.items[:MAX_TODOS] if event.todos else ()))
            return sum(map(len, (event.command, event.arguments, event.output, event.say, *sides, *todos)))
        case ToolRequest():
            return length(event.call)
    return 0


def clean(text: str, limit: int, redactor: Redactor) -> str:
    """Strip, redact and cut to `limit`. Only the two ends of a long text are read at all."""
    if not text:
        return text
    if len(text) <= 2 * limit:
        text = plain(text)
        if len(text) <= limit:
            return cut_middle(redactor.redact(text), limit)
    room = limit - len(cut_mark(2 * len(text)))
    head_room = room // 3
    tail_room = room - head_room
    margin = min(_MARGIN, 2 * limit)
    front, back = plain(text[: head_room + margin]), plain(text[-tail_room - margin :])
    # Escapes may have filled a margin. What is kept then shrinks, so that some margin remains.
    head_size = max(min(head_room, len(front) - margin // 8), 0) if len(text) > head_room + margin else head_room
    tail_size = max(min(tail_room, len(back) - margin // 8), 0) if len(text) > tail_room + margin else tail_room
    head = redactor.excerpt(front, 0, head_size)
    tail = redactor.excerpt(back, len(back) - tail_size, len(back))
    # A marker can be longer than what it hides.
    head_excess, tail_excess = max(len(head) - head_room, 0), max(len(tail) - tail_room, 0)
    cut = len(text) - head_size - tail_size + head_excess + tail_excess
    return head[:head_room] + cut_mark(cut) + tail[tail_excess:]


def _admit_call(call: ToolCall, redactor: Redactor) -> ToolCall:
    surplus = len(call.changes[MAX_CHANGES:]) + len(call.todos.items[MAX_TODOS:] if call.todos else ())
    mark = f"[… {surplus} more changes or items cut …]" if surplus else ""
    return call.but(
        call_id=clean(call.call_id, NAME_LIMIT, redactor),
        tool=clean(call.tool, NAME_LIMIT, redactor),
        command=clean(call.command, TEXT_LIMIT, redactor),
        path=clean(call.path, NAME_LIMIT, redactor),
        arguments=clean(call.arguments, ASIDE_LIMIT, redactor) + mark,
        output=clean(without_report(call.output, call.path), OUTPUT_LIMIT, redactor),
        say=clean(without_report(call.say), ASIDE_LIMIT, redactor),
        changes=_admit_changes(call.changes[:MAX_CHANGES], redactor),
        todos=call.todos and _admit_todos(call.todos, redactor),
    )


def _admit_changes(changes: tuple[FileChange, ...], redactor: Redactor) -> tuple[FileChange, ...]:
    limit = _fair_limit([len(side) for change in changes for side in (change.before, change.after)])
    return tuple(
        change.but(
            path=clean(change.path, NAME_LIMIT, redactor),
            before=clean(change.before, limit, redactor),
            after=clean(change.after, limit, redactor),
        )
        for change in changes
    )


def _fair_limit(sizes: list[int]) -> int:
    """The most that one side may keep, if short sides stay whole and long ones share the rest."""
    room = CHANGES_LIMIT
    for index, size in enumerate(sorted(sizes)):
        share = room // (len(sizes) - index)
        if size > share:
            return min(share, TEXT_LIMIT)
        room -= size
    return TEXT_LIMIT


def _admit_todos(todos: TodoWrite, redactor: Redactor) -> TodoWrite:
    items = (
        item.but(id=clean(item.id, NAME_LIMIT, redactor), content=clean(item.content, NAME_LIMIT, redactor))
        for item in todos.items[:MAX_TODOS]
    )
    return todos.but(items=tuple(items))
