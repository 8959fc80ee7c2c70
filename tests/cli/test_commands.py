"""The command line, as a user types it."""

import json
import re
import subprocess

import pytest

from companion import __version__
from tests.support.advised import CONCERN
from tests.support.models import Reply, ScriptedModel
from tests.support.user import eventually

ESCAPES = "\x1b]0;owned\x07\x1b[2J"


def test_alone_and_with_no_zcode_it_shows_the_way_and_the_sample(user):
    shown = user.run().stdout
    for part in ("ZCode was not found", "install --host claude-code", "install --host codex", "[advisor:concern]"):
        assert part in shown
    assert not (user.home / ".zcode/cli/config.json").exists()


def test_the_version(user):
    assert user.run("--version").stdout == f"zcode-advisor {__version__}\n"


def test_looking_at_an_empty_home_starts_and_writes_nothing(user):
    status = user.json("status")
    assert (status["controller"], status["sessions"]) == (None, [])
    assert (user.json("history"), user.json("providers")["providers"]) == ([], [])
    assert "maxTokens = 4096 (default)" in user.run("doctor").stdout
    assert [path.name for path in user.home.iterdir()] == ["project"]


def test_a_remedy_runs_as_shown(user):
    (command,) = re.findall(r"`([^`]* install)`", user.run("status").stdout)
    result = subprocess.run(command, shell=True, env=user.env, capture_output=True, encoding="utf-8")
    assert "new session" in result.stdout


def test_messages_follow_the_system_language(user):
    assert "尚未选择审查模型" in user.run("status", env={"LANG": "zh_CN.UTF-8"}).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["install", "--host", "vim"], "claude-code"),
        (["status", "--session", "nope"], "no session nope"),
        (["forget"], "--all"),
        (["off"], "No session"),
        (["setup", "--provider", "nope"], "nope"),
        (["doctor", "--ping"], "No reviewer"),
        (["review"], "--sample"),
        (["review", "missing.jsonl"], "missing.jsonl"),
        (["review", "--session", "nope"], "nope"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_a_refusal_names_its_cause(user, arguments, cause):
    result = user.run(*arguments, check=False)
    assert result.returncode != 0
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_serve_runs_until_stop_and_a_second_one_hands_over(user):
    with subprocess.Popen([*user.command, "serve"], env=user.env, stdout=subprocess.DEVNULL) as serving:
        assert eventually(lambda: user.json("status")["controller"])["pid"] == serving.pid
        assert "To apply ZCODE_ADVISOR_MODEL" in user.run("serve", env={"ZCODE_ADVISOR_MODEL": "m"}).stdout
        user.run("stop")
        assert serving.wait(20) == 0
    assert user.json("status")["controller"] is None


def test_setup_saves_probes_names_the_host_and_leaves_no_controller(advised):
    settings = advised.user.write(".zcode/advisor.config.json", {"mine": 1})
    assert "--provider acme --model reviewer" in advised.user.run("setup").stdout
    shown = advised.user.run("setup", "--provider", "Acme", "--model", "spare").stdout
    assert "transcripts go to 127.0.0.1" in shown
    assert json.loads(settings.read_bytes()) == {"mine": 1, "zcodeProvider": "acme", "model": "spare"}
    assert [request.model for request in advised.model.requests] == ["spare"]
    eventually(lambda: not advised.user.processes())


def test_setup_warns_of_the_agents_own_model(advised):
    advised.session()
    assert "same_model" in advised.user.run("setup", "--model", "agent-model").stdout


def test_doctor_masks_keys_and_shows_sources_and_hooks(advised):
    advised.session()
    shown = advised.user.run("doctor", env={"ZCODE_ADVISOR_MAX_TOKENS": "256"}).stdout
    assert advised.model.key not in shown
    for line in ('model = "reviewer" (file)', "maxTokens = 256 (env)", "Stop: never", "UserPromptSubmit: 20"):
        assert line in shown


def test_a_ping_fails_for_a_model_that_only_thinks(advised):
    advised.model.default = Reply(reasoning="Hmm, let me think", cut_off=True)
    result = advised.user.run("doctor", "--ping", check=False)
    assert result.returncode == 1
    assert "llm_empty_response" in result.stdout
    assert advised.model.requests[0].body["max_tokens"] == 4096


def test_a_probe_shows_progress_and_the_pass_rate(advised):
    advised.model.script(CONCERN, 400)
    result = advised.user.run("doctor", "--probe", "--n", "4", "--model", "spare", check=False)
    assert "Try 2 of 4: llm_http_400" in result.stderr
    assert "3 of 4 passed (75%)" in result.stdout
    assert advised.user.json("status")["tokensToday"] == 330


def test_review_of_the_sample_with_the_shells_own_endpoint(user):
    with ScriptedModel() as model:
        model.default = {"severity": "concern", "note": "The currency of the order is ignored."}
        assert not any(
            note["byModel"] for note in user.json("review", "--sample", "--checks-only", env=model.env())["notes"]
        )
        assert model.requests == []
        outcome = user.json("review", "--sample", env=model.env())
    assert outcome["reviews"] == len(model.requests) > 0
    assert [note["note"] for note in outcome["notes"] if note["byModel"]] == [model.default["note"]]


def test_review_of_a_zcode_session(advised):
    session = advised.session()
    advised.failing_turn(session, "All tests pass.")
    outcome = advised.user.json("review", "--session", session.id, "--checks-only")
    assert (outcome["steps"], [note["source"] for note in outcome["notes"]]) == (1, ["false_success"])


def test_review_names_a_line_that_it_can_not_read(user):
    row = {"type": "user", "uuid": "u1", "sessionId": "s", "message": {"role": "user", "content": "Fix it"}}
    path = user.write("session.jsonl", f'{json.dumps(row)}\n\n{{"type": "user",}}\n{{"half": ')
    assert (
        f"{path}, line 3: not a JSON object, so it is left out. Such lines in all: 1."
        in user.run("review", path).stderr
    )


def test_history_keeps_terminal_escapes_out(advised):
    advised.model.script(CONCERN | {"note": f"The discount {ESCAPES}is applied twice."})
    session = advised.session()
    advised.reviewed_turn(session)
    advised.user.run("stop")
    assert "[advisor:concern] The discount is applied twice." in advised.user.run("history").stdout
    (note,) = advised.user.json("history")
    assert (note["session"], note["source"], note["status"]) == (session.id, "reviewer", "waiting")
