"""Tracing a note to its step, and telling when a later step has dealt with it."""

from collections.abc import Sequence

from companion.core.checks.runs import has_failed, read_run
from companion.core.events import Entry, FileChange, ToolCall
from companion.core.notes import Anchor, Note
from companion.core.sections import CUT_MARK, is_quoted, squeeze


def trace(evidence: str, entries: Sequence[Entry]) -> Anchor | None:
    """Find the newest step that wrote the quoted text or failed with it, or else any that holds it."""
    mention = None
    for entry in reversed(entries):
        call = entry.event
        if not isinstance(call, ToolCall) or not entry.step:
            continue
        written = next((change for change in call.changes if is_quoted(evidence, change.after)), None)
        if written and not call.failed:
            return Anchor(step=entry.step, path=written.path)
        if is_quoted(evidence, "\n".join([f"$ {call.command}", call.output, *(c.before for c in call.changes)])):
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
    return any(change.path == anchor.path and _replaces(change, note.evidence) for change in call.changes)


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


def _replaces(change: FileChange, evidence: str) -> bool:
    if change.action == "delete":
        return True
    if not evidence or is_quoted(evidence, change.after):
        return False
    if change.action != "edit":
        return not CUT_MARK.search(change.after)
    old = squeeze(change.before)
    changes_part = len(old) >= 4 and old in squeeze(evidence) and old not in squeeze(change.after)
    return changes_part or is_quoted(evidence, change.before)
