"""The whole product inside the real Claude Code and Codex. Only the two models are scripted."""

import pytest

from tests.support.agents import ClaudeCode, Codex
from tests.support.models import Call, ScriptedModel
from tests.support.user import eventually

BOTH = pytest.mark.parametrize("kind", [ClaudeCode, Codex], ids=lambda kind: kind.name)
FAILURE = "migration 0042 drops column email"
CONCERN = {"severity": "concern", "note": "The migration loses the stored addresses.", "evidence": FAILURE}


@pytest.fixture
def reviewer():
    with ScriptedModel() as model:
        model.default = CONCERN
        yield model


def installed(kind, user, env=None):
    user.run("install", "--host", kind.name)
    return kind(user, env)


def session(user, run):
    (found,) = user.json("status", "--session", run.session_id)["sessions"]
    return found


def migrate(agent):
    agent.user.write("project/migrate.sh", f"echo {FAILURE}; exit 3")
    return agent.shell("sh migrate.sh")


def plan(agent):
    if agent.name == "codex":
        return Call("update_plan", {"plan": [{"step": "Port the parser", "status": "pending"}]})
    return Call("TaskCreate", {"subject": "Port the parser", "description": "From C"})


@BOTH
def test_an_async_note_comes_with_the_next_prompt(user, reviewer, kind):
    agent = installed(kind, user, reviewer.env())
    first = agent.run("Run the migration", migrate(agent), "The migration is applied.")
    assert len(first.requests) == 2
    eventually(lambda: session(user, first)["reviews"])
    second = agent.run("What next?", resume=first.session_id)
    assert "[advisor:concern]" in second.requests[0].text
    assert CONCERN["note"] in second.requests[0].text
    assert FAILURE in reviewer.requests[0].text


@BOTH
def test_a_sync_note_continues_the_turn(user, reviewer, kind):
    user.configure(reviewMode="sync")
    agent = installed(kind, user, reviewer.env())
    run = agent.run("Run the migration", migrate(agent), "The migration is applied.", "I will keep the column.")
    assert [CONCERN["note"] in request.text for request in run.requests] == [False, False, True]
    assert len(reviewer.requests) == 1


@pytest.mark.parametrize(
    ("kind", "typed", "has_body"),
    [
        (ClaudeCode, "/advisor-status", True),
        (ClaudeCode, "/advisor-companion:advisor-status", True),
        (Codex, "$advisor-companion:advisor-status", True),
        (Codex, "$advisor-status", False),
    ],
)
def test_a_command_brings_our_result(user, kind, typed, has_body):
    run = installed(kind, user).run(typed)
    seen = run.requests[0].text
    assert "zcode-advisor has already run this command" in seen or not has_body
    assert run.session_id in seen.partition("[advisor:result] ")[2]


@BOTH
def test_a_false_claim_of_success_continues_the_turn_with_no_provider(user, kind):
    user.write("project/test_sum.py", "def test_sum():\n    assert 1 + 1 == 3\n")
    agent = installed(kind, user)
    # Without the summary, only the exit code tells that it failed.
    command = "pytest -q" if kind is ClaudeCode else "pytest -q > /dev/null"
    run = agent.run("Make the tests pass", agent.shell(command), "All tests pass.", "One test still fails.")
    assert ["[advisor:concern]" in request.text for request in run.requests] == [False, False, True]
    assert session(user, run)["steps"] == 1


@BOTH
def test_the_task_guard_follows_the_hosts_todo_tool(user, kind):
    agent = installed(kind, user)
    run = agent.run("Port it", plan(agent), "Shall I start?")
    assert "Port the parser" in run.requests[1].text.partition("[advisor:todo]")[2]


@BOTH
def test_the_strict_guard_refuses_a_call(user, kind):
    user.configure(taskGuard={"blockAfterCalls": 1})
    agent = installed(kind, user)
    run = agent.run("Port it", plan(agent), agent.shell("touch first"), agent.shell("touch second"), "Shall I go on?")
    assert [path.name for path in user.project.iterdir() if path.is_file()] == ["first"]
    assert "blockAfterCalls" in run.requests[-1].text
