"""Councils that belong to a session: `/council`, and the command in the agent's shell."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from companion.controller.council_slash import parse
from companion.core.messages import UserError
from tests.support.advised import RED_RUN
from tests.support.council import DISSENT, HEADINGS, MEMBERS, Cast, report
from tests.support.models import Call, ScriptedModel
from tests.support.user import eventually

LONG = report(participant="发现。" * 3000, disagreements="分歧。" * 500 + DISSENT, risks="风险。" * 2000)


@pytest.fixture
def session(council):
    return council.advised.session()


@pytest.fixture
def meanwhile():
    with ThreadPoolExecutor() as pool:
        yield pool.submit
        pool.shutdown(wait=False)


@pytest.mark.parametrize(
    ("typed", "parsed"),
    [
        ("Redis?", (2, "Redis?")),
        ("--rounds 3 Redis?\nOr not?", (3, "Redis?\nOr not?")),
        ("--rounds=1 Redis?", (1, "Redis?")),
        ("—rounds　１用哪个？", (1, "用哪个？")),
        ("Redis? --rounds 1", (1, "Redis?")),
        ("Is --rounds 3 too many?", (2, "Is --rounds 3 too many?")),
    ],
)
def test_arguments(typed, parsed):
    assert parse(typed) == parsed


@pytest.mark.parametrize("typed", ["", "--rounds 2", "--rounds many Redis?"])
def test_bad_arguments(typed):
    with pytest.raises(UserError, match="Use: /council"):
        parse(typed)


@pytest.mark.parametrize(("typed", "sent"), [("/council --rounds 1 Redis?", 4), ("/debate Redis?", 8)])
def test_the_report_is_the_turns_context(council, session, typed, sent):
    session.bash("pytest", RED_RUN, exit_code=1)
    context = session.prompt(typed).context
    assert context.startswith("[advisor:result] Show this")
    assert DISSENT in context
    assert len(council.to()) == sent
    assert all(part in council.to()[0].text for part in ("Redis?", "fix the total of the cart", "assert 90 == 100"))
    assert council.advised.status(session)["tokens"]["total"] >= 110 * (sent + 1)
    assert [shown["state"] for shown in council.listed(session=session.id)] == ["done"]


def test_a_refusal_is_the_turns_context(council, session):
    assert "1, 2 or 3" in session.prompt("/council --rounds 7 Redis?").context
    assert not council.model.requests


def test_it_ends_before_the_host_gives_up(council, session):
    council.configure(timeoutSeconds=3600)
    session.prompt("/council Redis?")
    ((record,),) = council.advised.query("SELECT record FROM councils")
    assert json.loads(record)["plan"]["seconds"] == 900


def test_a_long_report_goes_to_a_file_and_never_to_the_reviewer(council, session):
    council.script("reviewer", LONG)
    context = session.prompt("/council --rounds 1 队列用哪个？").context
    assert 8000 < len(context.encode()) <= 9000
    assert re.findall("^### (.*)", context, re.MULTILINE) == HEADINGS
    assert "分歧。" * 500 + DISSENT in context
    file = Path(context.rpartition("The whole text is in ")[2])
    whole = file.read_text(encoding="utf-8")
    assert "发现。" * 3000 in whole

    session.read(file, whole[100:])
    session.stop(context)
    session.prompt("Go on with the cart")
    session.bash("zcode-advisor council < brief.txt", f"Round 1 of 1\n{whole}")
    council.advised.reviewed_turn(session, f"{whole}\nSo I keep SQLite.")
    reviewed = council.model.requests[-1].text
    assert "So I keep SQLite." in reviewed
    assert not any(part in reviewed for part in (DISSENT, "发现。", "风险。"))

    council.user.run("forget", "--session", session.id)
    assert not file.exists()
    assert DISSENT.encode() not in council.advised.stored_bytes()


def test_a_session_that_is_off_gives_no_digest(council, session):
    session.prompt("/advisor-off")
    assert DISSENT in session.prompt("/council --rounds 1 Redis?").context
    assert not any("cart" in request.text for request in council.model.requests)


@pytest.mark.parametrize("command", ["off --session {}", "off --all", "forget --session {}", "forget --all"])
def test_off_and_forget_win(council, session, meanwhile, command):
    council.hold("ash")
    reply = meanwhile(session.prompt, "/council Redis?")
    council.wait_for(4)
    council.user.run(*command.format(session.id).split())
    assert "## Council Abort\n\nCancelled." in reply.result(20).context
    assert len(council.model.requests) == 4
    if command.startswith("forget"):
        assert (council.listed(), "Opinion" in reply.result().context) == ([], False)
        assert b"Redis?" not in council.advised.stored_bytes()


def test_a_hook_that_the_host_ends_cancels(council, session, meanwhile):
    council.hold("ash")
    meanwhile(session.prompt, "/council Redis?")
    council.wait_for(4)
    (hook,) = (process for process in council.user.processes() if "UserPromptSubmit" in process.info["cmdline"])
    hook.kill()
    eventually(lambda: council.listed()[0]["state"] == "cancelled")


def test_other_sessions_are_served_during_a_costly_search(council, session, meanwhile):
    for number in range(20):
        council.user.write(f"project/{number}.txt", f"{3**4000 + number:b}\n" * 300)
    other = council.advised.session()
    for name in MEMBERS:
        council.script(name, Call("grep", {"pattern": "[01]*1[01]{900}2"}))
    reply = meanwhile(session.prompt, "/council --rounds 1 Redis?")
    council.wait_for(4)
    assert other.id in other.prompt("/advisor-status").context
    assert not reply.done()
    assert DISSENT in reply.result(90).context
    assert "narrow the search" in council.to("ash")[1].text


def test_the_sessions_own_endpoint_serves_its_slash_command_and_its_shell(council):
    council.configure(members=[])
    with ScriptedModel() as own:
        Cast(own)
        session = council.advised.session(env=own.env())
        assert DISSENT in session.prompt("/council --rounds 1 Redis?").context
        keyless = {name: value for name, value in own.env().items() if "KEY" not in name}
        council.run("--rounds", 1, env=keyless | {"ZCODE_SESSION_ID": session.id})
        assert (len(own.requests), council.model.requests) == (6, [])


def test_a_command_shows_on_its_sessions_badge(council, session):
    latest = council.advised.session()
    named = council.outcome("--rounds", 1, env={"ZCODE_SESSION_ID": session.id})["id"]
    by_folder = council.outcome("--rounds", 1)["id"]
    elsewhere = council.outcome("--rounds", 1, "--project-dir", council.user.write("other/a", "").parent)["id"]
    assert [shown["id"] for shown in council.listed(session=session.id)] == [named]
    assert [shown["id"] for shown in council.listed(session=latest.id)] == [by_folder]
    assert [shown["id"] for shown in council.listed()] == [elsewhere, by_folder, named]
    assert [council.advised.status(each)["tokens"]["total"] for each in (session, latest)] == [550, 0]


def test_a_session_that_only_shares_the_folder_can_not_cancel(council, session):
    release = council.hold("ash")
    with council.start() as running:
        council.wait_for(4)
        council.user.run("off", "--session", session.id)
        release.set()
        assert DISSENT in running.communicate()[0]


@pytest.mark.parametrize("member", ["acme/cedar", {"providerId": "other", "model": "cedar"}])
def test_a_slip_in_the_members_seats_nobody_else(council, session, member):
    council.configure(members=[{"provider": "acme", "model": "ash"}, member])
    assert "config_invalid" in session.prompt("/council Redis?").context
    assert council.model.requests == []


def test_named_seats_need_no_reviewer(council):
    council.configure(chair={"provider": "acme", "model": "spare"})
    council.user.configure(zcodeProvider="gone")
    assert DISSENT in council.run("--rounds", 1).stdout
