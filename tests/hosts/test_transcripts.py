import json

import pytest

from companion.core.messages import UserError
from companion.hosts.base import Origin
from companion.hosts.registry import HOSTS, MAX_SESSION_BYTES, find_session, read_transcript


def said(role, content, **marks):
    return {"type": role, "message": {"role": role, "content": content}, "timestamp": "2026-01-01T00:00:00Z"} | marks


def item(**payload):
    return {"type": "response_item", "payload": payload}


def event(**payload):
    return {"type": "event_msg", "payload": payload}


def spoke(text, role="assistant"):
    return item(type="message", role=role, content=[{"type": "output_text", "text": text}])


def ran(call_id, name, arguments, output):
    request = item(type="function_call", call_id=call_id, name=name, arguments=json.dumps(arguments))
    return request, item(type="function_call_output", call_id=call_id, output=output)


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def gist(events):
    return [getattr(event, "text", None) or getattr(event, "command", event.type) for event in events]


CLAUDE = [
    {"type": "queue-operation", "content": "修复"},
    said("user", "修复"),
    said("assistant", [{"type": "thinking", "thinking": "hidden"}, {"type": "text", "text": "Running."}]),
    said("assistant", [{"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "pytest"}}]),
    said("user", [{"type": "tool_result", "tool_use_id": "c", "content": "Exit code 1\n1 failed", "is_error": True}]),
    said("assistant", [{"type": "text", "text": "Done."}]),
]
CODEX = [
    {"type": "session_meta", "payload": {"cwd": "/p"}},
    spoke("<environment_context>", role="user"),
    event(type="user_message", message="修复"),
    event(type="item_completed", item={"type": "UserMessage", "content": [{"type": "text", "text": "修复"}]}),
    item(type="reasoning", summary=[{"type": "summary_text", "text": "hidden"}]),
    spoke("Running."),
    *ran("c", "exec_command", {"cmd": "pytest"}, "Wall time: 1 seconds\nProcess exited with code 1\nOutput:\n1 failed"),
    spoke("Done."),
    event(type="task_complete"),
]
BOTH = pytest.mark.parametrize("rows", [CLAUDE, CODEX], ids=["claude-code", "codex"])


@pytest.fixture
def read(user):
    return lambda rows: read_transcript(user.write("t.jsonl", lines(rows)))


@BOTH
@pytest.mark.parametrize(
    "save",
    [str, "\ufeff{}".format, lambda text: text.replace("\n", "\r\n\r\n"), lambda text: text + '{"type":"us', str.strip],
    ids=["clean", "bom", "crlf", "half-written", "no-newline"],
)
def test_a_transcript_however_it_was_saved(user, rows, save):
    path = user.home / "t.jsonl"
    path.write_bytes(save(lines(rows)).encode())
    history = read_transcript(path)
    call = history.events[1]
    assert gist(history.events) == ["修复", "pytest", "Done."]
    assert (call.call_id, call.say, call.output, call.exit_code, call.failed) == ("c", "Running.", "1 failed", 1, True)
    assert "hidden" not in history.model_dump_json()


@BOTH
def test_a_damaged_row_is_a_gap(user, rows):
    path = user.write("t.jsonl", lines(rows[:-1]) + "{damaged\n" + lines(rows[-1:]))
    assert gist(read_transcript(path).events) == ["修复", "pytest", "gap", "Done."]


@pytest.mark.parametrize("content", ["", "some notes\n", '{"a": 1}\n', "[" * 100_000], ids=range(4))
def test_another_kind_of_file_is_refused(user, content):
    with pytest.raises(UserError, match="no conversation of Claude Code or Codex"):
        read_transcript(user.write("t.jsonl", content))


def test_unreadable_and_huge_files_are_refused(user):
    with (user.home / "huge").open("wb") as file:
        file.truncate(MAX_SESSION_BYTES + 1)
    for name, cause in [("missing", "Can't read"), ("project", "not a file"), ("huge", "larger than 512 MB")]:
        with pytest.raises(UserError, match=cause):
            read_transcript(user.home / name)


@pytest.mark.parametrize(
    "row",
    [
        said("user", "The skill's body", isMeta=True),
        said("user", "This session is being continued", isCompactSummary=True),
        said("user", "A subagent's task", isSidechain=True),
        said("user", "From a teammate", origin={"kind": "peer"}),
        said("user", "<task-notification>done</task-notification>"),
        said("user", "<command-name>/model</command-name><command-args>x</command-args>"),
        said("user", "<local-command-stdout>Set model</local-command-stdout>"),
        said("user", [{"type": "text", "text": "[Request interrupted by user]"}]),
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["[advisor:nit] x"]}},
        {"type": "assistant", "message": {"model": "<synthetic>", "content": "API Error"}},
    ],
)
def test_claude_code_rows_that_nobody_said(read, row):
    assert gist(read([*CLAUDE[:-1], row, CLAUDE[-1]]).events) == ["修复", "pytest", "Done."]


def test_claude_code_prompts_in_other_forms(read):
    command = "<command-message>fix</command-message><command-name>/fix</command-name><command-args>a<b</command-args>"
    beside_a_file = [{"type": "text", "text": "<ide_opened_file>a</ide_opened_file>"}, {"type": "text", "text": "this"}]
    queued = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "wait"}}
    assert gist(read([said("user", command), said("user", beside_a_file), queued]).events) == [
        "/fix a<b",
        "this",
        "wait",
    ]


def test_claude_code_rewind(read):
    chain = [
        ("user", "a", None),
        ("assistant", "b", "a"),
        ("user", "c", "b"),
        ("assistant", "d", "c"),
        ("user", "e", "b"),
    ]
    rows = [said(role, name, uuid=name, parentUuid=parent) for role, name, parent in chain]
    history = read([*rows, rows[0]])
    assert (gist(history.events), gist(history.rewound)) == (["a", "b", "e"], ["c", "d"])


def test_codex_rollback_and_compaction(read):
    second = [event(type="user_message", message="undo me"), spoke("Sure."), event(type="task_complete")]
    summary = [spoke("A summary"), {"type": "compacted", "payload": {"message": "A summary"}}]
    history = read([*CODEX, *second, event(type="thread_rolled_back", num_turns=1), *summary])
    assert (gist(history.events), gist(history.rewound)) == (["修复", "pytest", "Done."], ["undo me", "Sure."])


@pytest.mark.parametrize(
    "rows",
    [
        ran("c", "shell", {"command": ["bash", "-lc", "make"]}, '{"output":"ab","metadata":{"exit_code":2}}'),
        ran("c", "shell_command", {"command": "make"}, "Exit code: 2\nWall time: 1 seconds\nOutput:\nab"),
        [
            *ran("c", "exec_command", {"cmd": "make"}, "Process running with session ID 7\nOutput:\na"),
            *ran("poll", "write_stdin", {"session_id": 7}, "Process exited with code 2\nOutput:\nb"),
        ],
    ],
)
def test_codex_commands_in_other_forms(read, rows):
    (call,) = read(rows).events
    assert (call.call_id, call.command, call.output, call.exit_code) == ("c", "make", "ab", 2)


def test_codex_code_mode_shows_the_calls_and_not_the_script(read):
    command = {"type": "CommandExecution", "id": "exec-1", "command": ["sh", "-c", "make"], "exit_code": 0}
    changes = {"a.py": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+b\n"}}
    patch = {"type": "FileChange", "id": "exec-2", "changes": changes, "status": "completed"}
    made, patched = read(
        [
            spoke("Building."),
            item(type="custom_tool_call", call_id="script", name="exec", input="await tools.exec_command()"),
            event(type="item_completed", item=command),
            event(type="item_completed", item=patch),
            item(type="custom_tool_call_output", call_id="script", output="Script completed"),
        ]
    ).events
    assert (made.command, made.say) == ("make", "Building.")
    assert [(change.path, change.before, change.after) for change in patched.changes] == [("a.py", "a", "b")]


@pytest.mark.parametrize(("name", "rows"), [("claude-code", CLAUDE), ("codex", CODEX)])
def test_history_reads_the_newest_part(user, name, rows):
    origin = Origin("s", transcript=str(user.home / "t.jsonl"))
    assert HOSTS[name].history(origin, 1000).events == ()
    user.write("t.jsonl", lines(rows * 50))
    history = HOSTS[name].history(origin, len(lines(rows).encode()) + 10)
    assert (gist(history.events), history.cut) == (["修复", "pytest", "Done."], True)


def test_batches(user):
    steps = [("a", "m1"), ("b", "m1"), ("c", "m2")]
    claude = [{"message": {"id": step, "content": [{"type": "tool_use", "id": call}]}} for call, step in steps]
    a, b, c = (ran(call, "exec_command", {}, "") for call in "abc")
    for name, rows in [("claude-code", claude), ("codex", [a[0], b[0], a[1], b[1], c[0]])]:
        origin = Origin("s", transcript=str(user.write("t.jsonl", lines(rows))))
        one, two, later, unknown = (HOSTS[name].batch_of(origin, call) for call in "abcz")
        assert one == two != later
        assert (bool(later), unknown) == (True, None)


@pytest.mark.parametrize(
    ("place", "variable", "rows"),
    [
        (".claude/projects/p/id-1.jsonl", None, CLAUDE),
        ("moved/projects/p/id-1.jsonl", "CLAUDE_CONFIG_DIR", CLAUDE),
        (".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-id-1.jsonl", None, CODEX),
        ("moved/archived_sessions/rollout-2026-01-01T00-00-00-id-1.jsonl", "CODEX_HOME", CODEX),
    ],
)
def test_find_session(user, place, variable, rows):
    user.write(place, lines(rows))
    env = {variable: str(user.home / "moved")} if variable else {}
    assert gist(find_session("id-1", env).events) == ["修复", "pytest", "Done."]
    for other in ("1", "*", "../p/id-1", ""):
        with pytest.raises(UserError, match="There is no session"):
            find_session(other, env)
