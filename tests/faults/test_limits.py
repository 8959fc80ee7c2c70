"""Input past a limit of size or nesting, as a user meets it."""

import pytest

from companion.hosts.registry import MAX_SESSION_BYTES
from companion.system.files import MAX_CONFIG_BYTES, MAX_CONFIG_DEPTH
from companion.system.relay import wire
from tests.faults import harm
from tests.support.user import eventually

FILES = [".zcode/advisor.config.json", ".zcode/v2/provider_config.json"]


def nested(depth, key="x"):
    return f'{{"{key}":' * depth + "1" + "}" * depth


def swollen(path, size):
    """Sparse, so it takes no room."""
    with path.open("ab") as file:
        file.truncate(size)
    return path


@pytest.mark.parametrize(("excess", "words"), [("size", "larger than 16 MB"), ("depth", "nested too deeply")])
def test_files_past_a_limit_are_named_and_hooks_go_on(advised, excess, words):
    for name in FILES:
        path = advised.user.write(name, nested(100_000))
        if excess == "size":
            swollen(path, 64 * MAX_CONFIG_BYTES)
    harm.serve(advised)
    session = advised.session()
    assert advised.failing_turn(session, "All tests pass.").continued
    messages = [problem["message"] for problem in advised.user.json("status")["problems"]]
    for name in FILES:
        assert any(words in message and name in message for message in messages)


@pytest.mark.parametrize("depth", [MAX_CONFIG_DEPTH - 1, MAX_CONFIG_DEPTH, 900])
def test_the_limit_of_nesting_is_ours_and_not_pythons(user, depth):
    user.write(FILES[0], f'{{"unknown": {nested(depth)}, "taskGuard": {nested(depth)}}}')
    user.write(FILES[1], f'{{"config": {nested(depth, "providerConfigRules")}}}')
    shown = user.run("doctor", check=False).stdout
    assert ("reviewMode" in shown, "nested too deeply" in shown) == (True, depth >= MAX_CONFIG_DEPTH)


def test_a_huge_transcript_is_refused(user):
    path = swollen(user.write("huge.jsonl", ""), MAX_SESSION_BYTES + 1)
    refused = user.run("review", path, "--checks-only", check=False)
    assert (refused.returncode, "larger than 512 MB" in refused.stderr) == (1, True)


def test_hook_input_past_a_limit_is_counted(advised):
    harm.serve(advised)
    session = advised.session()
    head = f'{{"session_id": "{session.id}", "hook_event_name": "PostToolUse", "tool_name": "Deep", "tool_input":'
    for payload in (b" " * (wire.MAX_PAYLOAD_BYTES + 1), *(f"{head}{nested(n)}}}".encode() for n in (100_000, 500))):
        assert session.fire("PostToolUse", stdin=payload).context == ""
    (call,) = eventually(lambda: advised.journal(session)[1:])
    assert call["arguments"].count("{") < 30
    assert advised.user.json("status")["dropped"] == {"bad_event": 2}
