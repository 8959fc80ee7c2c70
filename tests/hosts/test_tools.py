import json
import time

import pytest

from companion.core.events import FileChange, TodoItem, TodoWrite
from companion.hosts.tools import tool_call

PIXELS = "iVBORw0KGgo" * 200
PATCH = """*** Begin Patch
*** Add File: new.py
+one
+two
*** Update File: old.py
*** Move to: moved.py
@@ def f():
 keep
-assert x == 1
+assert x
@@
-gone
*** End of File
*** Delete File: dead.py
*** End Patch"""


@pytest.mark.parametrize(
    ("result", "options", "expected"),
    [
        ({"stdout": "ok", "stderr": "warn"}, {}, {"output": "ok\nwarn", "exit_code": 0, "failed": False}),
        ({"stdout": "1 failed", "exitCode": "1"}, {}, {"exit_code": 1, "failed": True}),
        ({"stdout": "", "returnCodeInterpretation": "No matches"}, {}, {"exit_code": None, "failed": False}),
        ({"stdout": "", "status": "timed_out"}, {}, {"exit_code": None, "failed": True}),
        ({"stdout": "", "interrupted": True}, {}, {"exit_code": None, "interrupted": True}),
        ({"stdout": "", "backgroundTaskId": "b1"}, {}, {"exit_code": None, "background": True}),
        ("Command running in background with ID: b1.", {}, {"background": True}),
        ("Command did not complete within its 2s timeout and was moved to the background", {}, {"background": True}),
        ("Exit code 3\nbad", {"failed": True}, {"output": "bad", "exit_code": 3, "failed": True}),
        ("Exit code 3\nfrom a log", {}, {"output": "Exit code 3\nfrom a log", "exit_code": None, "failed": False}),
        ("bad", {"exit_code": 2}, {"exit_code": 2, "failed": True}),
    ],
)
def test_shell_outcome(result, options, expected):
    call = tool_call("Bash", {"command": "pytest", "timeout": 5}, result, **options)
    assert (call.kind, call.command, call.arguments) == ("shell", "pytest", '{"timeout":5}')
    assert {name: getattr(call, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("result", "action", "before", "lines_before"),
    [
        ({"type": "create", "originalFile": None}, "create", "", None),
        ({"type": "update", "originalFile": "a\nb\nc"}, "overwrite", "a\nb\nc", 3),
        ({"type": "update", "originalFile": None}, "overwrite", "", None),
        ("File created successfully at: f", "create", "", None),
        ("The file f has been updated successfully.", "overwrite", "", None),
    ],
)
def test_write(result, action, before, lines_before):
    (change,) = tool_call("Write", {"file_path": "f", "content": "x\n"}, result).changes
    assert change == FileChange(
        path="f", action=action, before=before, after="x\n", lines_before=lines_before, lines_after=1
    )


@pytest.mark.parametrize(("replace_all", "lines_after"), [(False, 4), (True, 5)])
def test_edit_counts_the_lines_of_the_whole_file(replace_all, lines_after):
    given = {"file_path": "f", "old_string": "a", "new_string": "b\nc", "replace_all": replace_all}
    call = tool_call("Edit", given, {"originalFile": "a\nz\na\n"})
    (change,) = call.changes
    assert (change.before, change.after, change.lines_before, change.lines_after) == ("a", "b\nc", 3, lines_after)
    assert (call.path, call.output) == ("f", "")


def test_a_failed_edit_keeps_its_attempts_and_its_error():
    edits = [{"old_string": "a", "new_string": "b"}, {"old_string": "c", "new_string": "d"}]
    call = tool_call("MultiEdit", {"file_path": "f", "edits": edits}, "String not found", failed=True)
    assert ([change.after for change in call.changes], call.output) == (["b", "d"], "String not found")


@pytest.mark.parametrize(
    ("tool", "command", "kind"),
    [
        ("apply_patch", PATCH, "edit"),
        ("apply_patch", PATCH.replace("\n", "\r\n"), "edit"),
        ("Bash", f"apply_patch <<'EOF'\n{PATCH}\nEOF\n", "edit"),
        ("Bash", f"cd src && apply_patch <<EOF\n{PATCH}\nEOF", "edit"),
        ("Bash", f"apply_patch <<'EOF'\n{PATCH}\nEOF\npytest -q", "shell"),
    ],
)
def test_patch(tool, command, kind):
    call = tool_call(tool, {"command": command})
    assert call.kind == kind
    assert call.changes == (
        FileChange(path="new.py", action="create", after="one\ntwo\n", lines_after=2),
        FileChange(path="moved.py", action="edit", before="keep\nassert x == 1", after="keep\nassert x"),
        FileChange(path="moved.py", action="edit", before="gone"),
        FileChange(path="dead.py", action="delete"),
    )


def test_a_patch_that_is_only_printed_changes_nothing():
    assert tool_call("Bash", {"command": f"cat <<'EOF'\n{PATCH}\nEOF"}).changes == ()


def merging(**item):
    return TodoWrite(items=(TodoItem(**item),), replaces=False)


WHOLE = TodoWrite(items=(TodoItem(content="A", status="pending"),))


@pytest.mark.parametrize(
    ("tool", "given", "result", "expected"),
    [
        ("TodoWrite", {"todos": [{"content": "A", "status": "pending"}]}, {}, WHOLE),
        ("TodoWrite", {"todos": []}, {}, TodoWrite(items=())),
        ("update_plan", {"plan": [{"step": "A", "status": "pending"}]}, "Plan updated", WHOLE),
        ("TaskCreate", {"subject": "A"}, {"task": {"id": "7"}}, merging(id="7", content="A", status="pending")),
        (
            "TaskCreate",
            {"subject": "A"},
            "Task #7 created successfully",
            merging(id="7", content="A", status="pending"),
        ),
        ("TaskUpdate", {"taskId": 7, "status": "deleted"}, {"success": True}, merging(id="7", status="deleted")),
        ("TaskUpdate", {"taskId": "9", "status": "completed"}, {"success": False}, None),
        ("ToolSearch", {"query": "select:TaskUpdate"}, {}, None),
        ("TodoRead", {}, {"todos": [{"content": "A"}]}, None),
    ],
)
def test_todos(tool, given, result, expected):
    call = tool_call(tool, given, result)
    assert (call.kind, call.todos) == ("todo", expected)


@pytest.mark.parametrize(
    ("tool", "result"),
    [
        ("Read", {"type": "text", "content": 'KEY="x"\n1 failed'}),
        ("Read", {"type": "text", "file": {"content": 'KEY="x"\n1 failed'}}),
        ("mcp__ci__run", {"content": [{"type": "text", "text": 'KEY="x"\n1 failed'}]}),
        ("mcp__ci__run", {"job": {"log": 'KEY="x"\n1 failed', "number": 4}}),
        ("Agent", {"content": [{"type": "text", "text": 'KEY="x"\n1 failed'}], "usage": {}}),
    ],
)
def test_structured_output_is_not_escaped(tool, result):
    assert {'KEY="x"', "1 failed"} <= set(tool_call(tool, {}, result).output.splitlines())


@pytest.mark.parametrize(
    ("tool", "given", "result"),
    [
        ("Read", {}, {"type": "image", "file": {"base64": PIXELS[:50]}}),
        ("Read", {}, {"type": "notebook", "cells": [{"outputs": [{"image/png": PIXELS}]}]}),
        ("Bash", {}, {"stdout": f"data:image/png;base64,{PIXELS}", "isImage": True}),
        ("mcp__web__shot", {}, [{"type": "image", "data": PIXELS}]),
        ("mcp__web__upload", {"file": PIXELS}, f"<img src='data:image/png;base64,{PIXELS}'>"),
    ],
)
def test_media_is_left_out(tool, given, result):
    call = tool_call(tool, given, result)
    assert "iVBOR" not in call.model_dump_json()
    assert "[media]" in call.output


def test_an_mcp_error_result_is_a_failure():
    assert tool_call("mcp__db__query", {}, {"isError": True, "content": "no table"}).failed


def test_deep_nesting_is_cut():
    nested = json.loads("[" * 500 + "]" * 500)
    assert tool_call("other", {"a": nested}, nested).output == "…"


@pytest.mark.parametrize("unit", [" ", "\n", "cd x", "data:", "A", "@@\n", "*** Add File: ", "The file "])
def test_long_input_takes_no_long_time(unit):
    long = unit * (400_000 // len(unit)) + "!"
    began = time.process_time()
    for tool in ("Bash", "apply_patch", "Write", "other"):
        tool_call(tool, {"command": long}, long)
    assert time.process_time() - began < 5  # a quadratic pattern would take minutes
