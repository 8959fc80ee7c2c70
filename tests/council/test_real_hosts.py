"""A council's report reaches the next model request of the real Claude Code and Codex."""

import json
import re
import shlex
import textwrap

import pytest

from tests.support.agents import ClaudeCode, Codex
from tests.support.council import DISSENT, report


def patient(agent, command):
    """Codex leaves a command running after 10 s, which a busy machine can take."""
    call = agent.shell(command)
    call.arguments |= {"yield_time_ms": 30_000} if agent.name == "codex" else {}
    return call


def installed(kind, user):
    user.run("install", "--host", kind.name)
    return kind(user)


@pytest.mark.parametrize(
    ("kind", "typed"),
    [(ClaudeCode, "/council"), (ClaudeCode, "/debate"), (Codex, "$council"), (Codex, "$advisor-companion:debate")],
)
def test_a_command_brings_the_report(council, kind, typed):
    council.script("reviewer", report(participant="Finding. " * 2000))
    run = installed(kind, council.user).run(f"{typed} Should the queue move to Redis?")
    reply = re.search(r"\[advisor:result\] Show.*?The whole text is in [^\n]*\.md", run.requests[0].text, re.DOTALL)[0]
    assert len(reply.encode()) > 8900
    assert all(part in reply for part in ("## Council Report", DISSENT, "Dispatches: 8 of 12"))
    assert "Should the queue move to Redis?" in council.to()[0].text


@pytest.mark.parametrize("kind", [ClaudeCode, Codex], ids=lambda kind: kind.name)
def test_the_skills_command_works_as_shown(council, kind):
    agent = installed(kind, council.user)
    skill = next(council.user.home.rglob("open-council/SKILL.md")).read_text(encoding="utf-8")
    command = textwrap.dedent(re.search(r"```sh\n(.*?)\n *```", skill, re.DOTALL)[1])
    # This stands in for the user's leave to use the network.
    options = ["-c", "sandbox_workspace_write.network_access=true"] if kind is Codex else []
    run = agent.run("Open a quick council", patient(agent, command), options=options)
    assert "open-council" in run.requests[0].text
    assert DISSENT in run.requests[1].text
    ((record,),) = council.advised.query("SELECT record FROM councils WHERE session_id = ?", run.session_id)
    assert json.loads(record)["plan"]["is_sessions_own"]


def test_a_sandbox_without_network_is_named_as_the_cause(council):
    agent = installed(Codex, council.user)
    run = agent.run("Open a council", patient(agent, f"echo Redis | {shlex.join(council.user.command)} council"))
    assert "This sandbox has no network" in run.requests[1].text
    assert not council.to()
