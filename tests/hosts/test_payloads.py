import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from companion.core.events import Answer, Gap, Prompt, SessionStart
from companion.hosts.base import BadEvent, Command, Reply
from companion.hosts.registry import HOSTS
from tests.support.zcode import ZCode, read_output

HOST = HOSTS["zcode"]


def parse(event, **fields):
    return HOST.parse(json.dumps({"hook_event_name": event, "session_id": "s"} | fields).encode(), {}, 5.0)


@pytest.mark.parametrize(("version", "name"), [("3.18", "PostToolUse"), ("4.0", "PostToolUseFailure")])
def test_both_versions_report_a_failed_command_alike(user, version, name):
    session = ZCode(user, version).session("sess_1")
    hook = HOST.parse(session.bash("pytest", "1 failed", exit_code=1).payloads[-1], {"A": "b"}, 5.0)
    call = hook.event
    assert (hook.name, hook.origin.session_id, hook.origin.env) == (name, "sess_1", {"A": "b"})
    assert (call.command, call.output, call.exit_code, call.failed, call.at) == ("pytest", "1 failed", 1, True, 5.0)
    assert call.call_id.startswith("call_")


@pytest.mark.parametrize(
    ("event", "fields", "expected"),
    [
        ("SessionStart", {"source": "resume", "model": "acme/m"}, SessionStart(source="resume", model="acme/m")),
        ("SessionStart", {"source": None, "model": 4}, SessionStart()),
        ("UserPromptSubmit", {"prompt": "修复 \ud83d"}, Prompt(text="修复 ?")),
        ("UserPromptSubmit", {"prompt": "<task-notification>done</task-notification>"}, Gap()),
        ("Stop", {"responseText": "Done.", "stopHookActive": "true"}, Answer(text="Done.", continued=True)),
        ("Stop", {"background_tasks": [{"id": "b"}]}, Answer(background=True)),
    ],
)
def test_events(event, fields, expected):
    assert parse(event, **fields).event == expected.but(at=5.0)


def test_a_bom_and_bytes_that_are_not_utf8_lose_no_event():
    payload = b'\xef\xbb\xbf{"hookEventName":"UserPromptSubmit","sessionId":"s","prompt":"a\xffb"}\r\n'
    assert HOST.parse(payload, {}, 0).event.text == "a\ufffdb"


@pytest.mark.parametrize(
    ("payload", "session_id"),
    [
        (b"", ""),
        (b"\x00\xff garbage", ""),
        (b"[1]", ""),
        (b"[" * 100_000, ""),
        (b'{"hook_event_name":"Stop"}', ""),
        (b'{"hook_event_name":"Stop","session_id":"\\u001b[2J"}', ""),
        (b'{"hook_event_name":"Other","session_id":"s"}', "s"),
        (b'{"hook_event_name":"PostToolUse","session_id":"s"}', "s"),
    ],
    ids=range(8),
)
def test_bad_events(payload, session_id):
    with pytest.raises(BadEvent) as caught:
        HOST.parse(payload, {}, 0)
    assert caught.value.session_id == session_id


KEYS = st.sampled_from(
    "command file_path content old_string new_string edits replace_all todos plan taskId status stdout exitCode "  # noqa: SIM905
    "originalFile type file task text".split()
)
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "text", "a\n", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=10,
)


@settings(deadline=None, database=None, derandomize=True, max_examples=300, suppress_health_check=list(HealthCheck))
@given(
    event=st.sampled_from(["PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "UserPromptSubmit"]),
    tool=st.sampled_from(["Bash", "Edit", "Write", "Read", "TodoWrite", "TaskCreate", "apply_patch", "Agent", "x"]),
    arguments=st.dictionaries(KEYS, ANYTHING) | ANYTHING,
    other=st.dictionaries(KEYS, ANYTHING) | ANYTHING,
)
def test_odd_types_still_give_an_event_that_can_be_stored(event, tool, arguments, other):
    odd = dict.fromkeys(["tool_response", "error", "prompt", "last_assistant_message", "tool_use_id", "cwd"], other)
    parsed = parse(event, tool_name=tool, tool_input=arguments, **odd).event
    assert type(parsed).model_validate_json(parsed.model_dump_json()) == parsed


def test_a_20_mb_result_is_kept_whole():
    output = "一行 output\n" * 1_500_000
    assert parse("PostToolUse", tool_name="Bash", tool_response={"stdout": output}).event.output == output


EXPANDED = "Run custom command /{}.\nCommand source: {}.\n\n{}"


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("/advisor-status", Command("advisor-status", "")),
        ("/advisor-model set m provider:p\n", Command("advisor-model", "set m provider:p")),
        ("/advisor-companion:council a\nb", Command("council", "a\nb")),
        ("$council\u3000用哪个？", Command("council", "用哪个？")),
        ("$advisor-companion:debate q", Command("debate", "q")),
        ("[$advisor-companion:council](/a b/skills/council/SKILL.md) q", Command("council", "q")),
        (EXPANDED.format("advisor-off", "user/plugin", "The older plugin's body"), Command("advisor-off", "")),
        (EXPANDED.format("council", "project/zcode", "A project's own council"), None),
        ("please run /advisor-off", None),
        ("\n/advisor-off", None),
        ("/advisor-offline", None),
        ("/council/notes.md is wrong", None),
        ("/other:council q", None),
    ],
)
def test_commands(prompt, expected):
    assert parse("UserPromptSubmit", prompt=prompt).command == expected


def test_arguments_survive_zcodes_expansion(user):
    HOST.install(strict_guard=False)
    arguments = '--rounds 1 costs $1 or "$ARGUMENTS"?\n\nUser arguments:\n第二行'
    expanded = ZCode(user).session().expand(f"/council {arguments}")
    assert expanded.startswith("Run custom command /council.")
    assert parse("UserPromptSubmit", prompt=expanded).command == Command("council", arguments)


@pytest.mark.parametrize(
    ("fields", "top_level"),
    [
        ({"session_id": "sess_dwf-1"}, False),
        ({"agent_type": "zcode-workflow"}, False),
        ({"agent_id": "a1", "agent_type": "Explore"}, False),
        ({"agent_type": "my-main-agent"}, True),
    ],
)
def test_only_a_top_level_session_has_commands(fields, top_level):
    hook = parse("UserPromptSubmit", prompt="/advisor-off", **fields)
    assert (hook.is_guest, hook.command is not None) == ("agent_id" in fields, top_level)


@pytest.mark.parametrize(
    "event", ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"]
)
@pytest.mark.parametrize("deny", [False, True])
def test_a_reply_reaches_the_model_once(event, deny):
    hook = parse(event, tool_name="Bash")
    printed = HOST.render(hook, Reply('注意 "this"\n', deny=deny))
    result = read_output(event, printed)
    assert printed.isascii()
    assert result.context == '注意 "this"\n'
    assert (result.continued, result.denied) == (event == "Stop", deny and event == "PreToolUse")
    assert HOST.render(hook, Reply("")) == b""
