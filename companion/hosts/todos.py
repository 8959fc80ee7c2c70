"""The hosts' todo tools, as writes to one kind of list."""

import re

from companion.core.events import TodoItem, TodoStatus, TodoWrite
from companion.hosts.fields import Fields, fields, first, identifier, objects, text

_STATUSES: dict[str, TodoStatus] = {
    "pending": "pending",
    "in_progress": "in_progress",
    "completed": "completed",
    "deleted": "deleted",
    "cancelled": "deleted",
}
_CREATED = re.compile(r"Task #(\w+) created")


def todo_write(tool: str, given: Fields, result: object) -> TodoWrite | None:
    """What the call does to the list: None if it only reads it, or was turned down."""
    if fields(result).get("success") is False:
        return None
    if tool == "TaskCreate":
        item = TodoItem(id=_new_id(result), content=text(given.get("subject")), status="pending")
        return TodoWrite(items=(item,), replaces=False)
    if tool == "TaskUpdate":
        return TodoWrite(items=(_item(given),), replaces=False)
    listed = first(given, "todos", "plan")
    return TodoWrite(items=tuple(map(_item, objects(listed)))) if isinstance(listed, list) else None


def _item(given: Fields) -> TodoItem:
    return TodoItem(
        id=identifier(first(given, "taskId", "task_id", "id")),
        content=text(first(given, "content", "step", "subject")),
        status=_STATUSES.get(text(given.get("status"))),
    )


def _new_id(result: object) -> str:
    if created := _CREATED.match(text(result)):
        return created[1]
    return identifier(fields(fields(result).get("task")).get("id"))
