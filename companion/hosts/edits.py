"""The hosts' edit tools, as changes to files."""

import re
from collections.abc import Iterator

from companion.core.events import FileChange
from companion.hosts.fields import Fields, fields, first, flag, objects, text

_PATCH_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_PATCH_MOVE = re.compile(r"\*\*\* Move to: (.+)")
_PATCH_HUNK = re.compile(r"^@@.*\n?", re.MULTILINE)
_SAYS_UPDATED = re.compile(r"The file .{1,4096} has been (?:updated|overwritten)|Success\. Updated .{1,40}\nM ")


def file_changes(tool: str, path: str, given: Fields, result: object) -> tuple[FileChange, ...]:
    if tool == "Write":
        return (_written(path, text(given.get("content")), result),)
    if tool == "NotebookEdit":
        return (FileChange(path=path, action="edit", after=text(given.get("new_source"))),)
    original = first(fields(result), "originalFile", "originalFileContents")
    return tuple(_replaced(path, objects(given.get("edits")) or [given], original))


def _written(path: str, content: str, result: object) -> FileChange:
    created = FileChange(path=path, action="create", after=content, lines_after=count_lines(content))
    original = fields(result).get("originalFile")
    if original and isinstance(original, str):
        return created.but(action="overwrite", before=text(original), lines_before=count_lines(original))
    if fields(result).get("type") == "update" or _SAYS_UPDATED.match(text(result)):
        return created.but(action="overwrite")
    return created


def _replaced(path: str, edits: list[Fields], original: object) -> Iterator[FileChange]:
    lines = count_lines(original) if isinstance(original, str) else None
    for edit in edits:
        old, new = text(edit.get("old_string")), text(edit.get("new_string"))
        change = FileChange(path=path, action="edit", before=old, after=new, lines_before=lines)
        if lines is not None:
            times = text(original).count(old) if old and flag(edit.get("replace_all")) else 1
            lines = max(lines + times * (new.count("\n") - old.count("\n")), 0) if lines else count_lines(new)
        yield change.but(lines_after=lines)


def patch_changes(patch: str) -> tuple[FileChange, ...]:
    """Read the format of Codex's `apply_patch`. Each hunk is one change, with its context on both sides."""
    body = patch.replace("\r\n", "\n").partition("\n*** End Patch")[0]
    _, *pieces = _PATCH_FILE.split(body)
    files = zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)
    return tuple(change for verb, path, lines in files for change in _patched(verb, path.strip(), lines))


def _patched(verb: str, path: str, lines: str) -> Iterator[FileChange]:
    if verb == "Delete":
        yield FileChange(path=path, action="delete")
    elif verb == "Add":
        content = _side(lines, "+") + "\n"
        yield FileChange(path=path, action="create", after=content, lines_after=count_lines(content))
    else:
        if moved := _PATCH_MOVE.match(lines):
            path = moved[1].strip()
        for hunk in _PATCH_HUNK.split(lines):
            before, after = _side(hunk, "-"), _side(hunk, "+")
            if before or after:
                yield FileChange(path=path, action="edit", before=before, after=after)


def _side(hunk: str, sign: str) -> str:
    return "\n".join(line[1:] for line in hunk.removesuffix("\n").split("\n") if line[:1] in (sign, " ", ""))


def count_lines(content: str) -> int:
    return content.count("\n") + (bool(content) and not content.endswith("\n"))
