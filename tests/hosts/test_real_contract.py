"""Install, parsing and history against the real Claude Code and Codex, with a listener as the controller."""

import asyncio
import re
import threading

import pytest

from companion.hosts import base
from companion.hosts.commands import PLUGIN
from companion.hosts.plugin import MARKETPLACE, PLUGIN_ID
from companion.hosts.registry import HOSTS, find_session
from companion.transport.server import Server
from tests.support.agents import ClaudeCode, Codex
from tests.support.models import Call, Reply


class Listener:
    def __init__(self):
        self.hooks = []
        self.replies = {}  # by event, each sent once

    def take(self):
        taken, self.hooks = self.hooks, []
        return taken

    async def answer(self, request, channel):
        host = HOSTS[request.host]
        hook = host.parse(request.payload, request.env, request.at)
        self.hooks.append(host.complete(hook) if host.is_incomplete(hook) else hook)
        channel.receipt()
        if reply := self.replies.pop(hook.name, None):
            await channel.reply(host.render(hook, reply))


@pytest.fixture
def listener():
    listener, loop = Listener(), asyncio.new_event_loop()
    server = Server(listener.answer, on_call=None)
    loop.run_until_complete(server.start())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    yield listener
    asyncio.run_coroutine_threadsafe(server.close(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


def install(agent, strict_guard=False):
    HOSTS[agent.name].install(strict_guard=strict_guard)
    return agent


def calls(events):
    return [event for event in events if event.type == "call"]


@pytest.fixture(params=[ClaudeCode, Codex], ids=lambda kind: kind.name)
def agent(request, user, listener):
    return install(request.param(user))


def test_hooks_and_history_tell_the_same_story(agent, user, listener):
    host = HOSTS[agent.name]
    if agent.name == "codex":
        write = agent.shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a.txt\n+one\n*** End Patch\nEOF\n")
        plan = Call("update_plan", {"plan": [{"step": "A", "status": "pending"}]})
    else:
        write = Call("Write", {"file_path": str(user.project / "a.txt"), "content": "one\n"})
        plan = Call("TaskCreate", {"subject": "A", "description": "The first"})
    first = Reply("Trying.", [agent.shell("echo 坏; exit 3")], reasoning="hidden")
    run = agent.run("修复", first, [write, plan], "Finished.")

    hooks = listener.take()
    history = find_session(run.session_id, {})
    assert [hook.event.type for hook in hooks] == ["start", "prompt", "call", "call", "call", "answer"]
    assert (history.events[0].text, history.events[1].say, history.events[-1].text) == ("修复", "Trying.", "Finished.")
    assert history == host.history(hooks[-1].origin, 2**21)
    assert "hidden" not in history.model_dump_json()
    for events in ([hook.event for hook in hooks], history.events):
        by_id = {call.call_id: call for call in calls(events)}
        failed, written, planned = (by_id[call.id] for call in (*first.calls, write, plan))
        assert (failed.command, failed.output.strip(), failed.exit_code) == ("echo 坏; exit 3", "坏", 3)
        assert [(change.action, change.after) for change in written.changes] == [("create", "one\n")]
        assert [(item.content, item.status) for item in planned.todos.items] == [("A", "pending")]
    batches = [host.batch_of(hooks[-1].origin, call.id) for call in (*first.calls, write, plan)]
    assert batches[0] != batches[1] == batches[2]


def test_our_own_words_never_come_back(agent, listener):
    install(agent, strict_guard=True)
    listener.replies = {
        "PreToolUse": base.Reply("[advisor:todo] denied", deny=True),
        "PostToolUse": base.Reply("[advisor:nit] riding"),
        "Stop": base.Reply("[advisor:concern] held"),
    }
    run = agent.run("go", agent.shell("echo first"), agent.shell("echo second"), "One.", "Two.")
    assert all(word in run.requests[-1].text for word in ("] denied", "] riding", "] held"))
    history = find_session(run.session_id, {})
    assert "[advisor:" not in history.model_dump_json()
    assert [call.command for call in calls(history.events)] == ["echo second"]
    assert [(answer.text, answer.continued) for answer in history.events[-2:]] == [("One.", False), ("Two.", True)]


def test_a_command_resolves_and_only_the_council_skill_is_offered(agent, listener):
    typed = f"${PLUGIN}:council" if agent.name == "codex" else "/council"
    run = agent.run(f"{typed} --rounds 1 哪个？\nA or B", "The report.")
    (command,) = filter(None, (hook.command for hook in listener.take()))
    assert (command.name, command.arguments) == ("council", "--rounds 1 哪个？\nA or B")
    assert "has already run this command" in run.requests[0].text
    assert "open-council" in run.requests[0].text
    assert "advisor-status" not in run.requests[0].text
    assert find_session(run.session_id, {}).events == ()


def test_an_upgrade_and_an_uninstall_reach_the_host(agent, user, listener):
    agent.run("first")
    agent.run("second")  # by now the host has recorded the plugin in its own files
    assert listener.take()
    assert HOSTS[agent.name].registration(strict_guard=False) == "installed"
    user.write(f".codex/plugins/cache/{MARKETPLACE}/{PLUGIN}/99.0.0/.codex-plugin/plugin.json", {"name": PLUGIN})
    install(agent, strict_guard=True).run("third", agent.shell("echo hello"))
    assert "PreToolUse" in [hook.name for hook in listener.take()]
    assert PLUGIN_ID in agent.command("plugin", "list")

    HOSTS[agent.name].uninstall()
    agent.run("fourth")
    assert not listener.take()
    assert PLUGIN not in agent.command("plugin", "list")


def test_claude_code_accepts_the_plugin_and_its_switch_holds(user, listener):
    claude, host = install(ClaudeCode(user)), HOSTS["claude-code"]
    assert "passed" in claude.command("plugin", "validate", host.folder / "plugin")
    claude.command("plugin", "disable", PLUGIN_ID)
    install(claude).run("hello")
    assert (host.registration(strict_guard=False), listener.take()) == ("disabled", [])


def test_codex_runs_no_hook_until_the_user_trusts_it(user, listener):
    codex = install(Codex(user))
    codex.trusts_hooks = False
    assert codex.run("hello").requests
    assert not listener.take()


def test_a_polled_codex_command_is_completed_with_all_its_output(user, listener):
    def poll(request):
        process = int(re.search(r"session ID (\d+)", request.text)[1])
        user.write("project/go", "")
        return Call("write_stdin", {"session_id": process, "chars": "", "yield_time_ms": 20_000})

    codex, host = install(Codex(user)), HOSTS["codex"]
    script = "echo early; until [ -e go ]; do sleep 0.1; done; sleep 0.5; echo late; exit 4"
    codex.run("go", Call("exec_command", {"cmd": script, "yield_time_ms": 1000}), poll)
    (hook,) = [hook for hook in listener.take() if hook.event.type == "call"]
    call = hook.event
    assert (call.output, call.exit_code, call.failed) == ("early\nlate\n", 4, True)
    assert [call.exit_code for call in calls(host.history(hook.origin, 2**21).events)] == [4]
