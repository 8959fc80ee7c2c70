"""Tracing a note to its step, and telling when a later step has dealt with it."""

import re
from collections.abc import Sequence

from companion.core.checks.runs import has_failed, read_run
from companion.core.checks.shell import Write, call_writes
from companion.core.events import Entry, ToolCall
from companion.core.notes import Anchor, Note
from companion.core.sections import CUT_MARK, is_quoted, squeeze

_WORD = re.compile(r"\w+", re.ASCII)


def trace(evidence: str, entries: Sequence[Entry]) -> Anchor | None:
    """Find the newest step that wrote the quoted text or failed with it, or else any that holds it."""
    mention = None
    landmark = max(_WORD.findall(evidence), key=len, default="")  # most steps can be passed over at the speed of `in`

    def holds(text: str) -> bool:
        return landmark in text and is_quoted(evidence, text)

    for entry in reversed(entries):
        call = entry.event
        if not isinstance(call, ToolCall) or not entry.step:
            continue
        written = next((change for change in call.changes if holds(change.after)), None)
        if written and not call.failed:
            return Anchor(step=entry.step, path=written.path)
        if holds("\n".join([f"$ {call.command}", call.output, *(c.before for c in call.changes)])):
            if call.command and has_failed(call):
                return Anchor(step=entry.step, command=call.command)
            mention = mention or Anchor(step=entry.step, path=call.path if call.kind == "read" else "")
    return mention


def outdates(call: ToolCall, note: Note) -> bool:
    """Whether this later step makes the note stale: what failed now passes, or the quoted code is gone."""
    anchor = note.anchor
    if anchor is None or call.interrupted or call.background or has_failed(call):
        return False
    if anchor.command and _covers(call, anchor.command):
        return True
    writes = call_writes(call, "") if anchor.path else ()
    return any(_is_same_file(write.path, anchor.path) and _replaces(write, note.evidence) for write in writes)


def _is_same_file(one: str, other: str) -> bool:
    """Edit tools give absolute paths, and commands mostly relative ones."""
    shorter, longer = sorted((path.replace("\\", "/") for path in (one, other)), key=len)
    return f"/{longer}".endswith(f"/{shorter.lstrip('/')}")


def _covers(call: ToolCall, failed_command: str) -> bool:
    now, then = read_run(call), read_run(ToolCall(tool=call.tool, kind="shell", command=failed_command))
    if now is None or then is None:
        return call.command.split() == failed_command.split() and (now is None or now.outcome == "passed")
    if now.outcome != "passed" or (now.kind, now.runner, now.script) != (then.kind, then.runner, then.script):
        return False
    if not now.targets or now.targets == then.targets:
        return True
    # Each target of the passing run must take in one that failed: any other may be a filter that narrows it.
    return all(any(_includes(wide, narrow) for wide in now.targets) for narrow in then.targets) and all(
        any(_includes(wide, narrow) for narrow in then.targets) for wide in now.targets
    )


def _includes(wide: str, narrow: str) -> bool:
    return narrow == wide or narrow.startswith(tuple(wide.rstrip("/") + joint for joint in ("/", "::", ".")))


def _replaces(write: Write, evidence: str) -> bool:
    if write.action == "delete":
        return True
    if not evidence or write.after is None or write.action == "append" or is_quoted(evidence, write.after):
        return False
    if write.action != "edit":
        return not CUT_MARK.search(write.after)
    old = squeeze(write.before or "")
    changes_part = len(old) >= 3 and old in squeeze(evidence) and old not in squeeze(write.after)
    return changes_part or is_quoted(evidence, write.before or "")
