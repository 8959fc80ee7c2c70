"""`council` and `ask`: who is asked, and what is refused before anyone is."""

import subprocess

import pytest

from companion.council.seating import quorum
from tests.support.council import BRIEF, DISSENT, MEMBERS, Cast
from tests.support.models import ScriptedModel


def test_by_default_four_models_of_the_reviewers_provider(council):
    council.model.models = ["text-embedding-3", *MEMBERS, "reviewer"]
    council.advised.provide()
    council.configure(members=[])
    outcome = council.outcome("--rounds", 1)
    assert {seat["model"] for seat in outcome["members"]} == {"reviewer", *MEMBERS[:3]}
    assert outcome["chair"]["model"] == "reviewer"


def test_an_endpoint_in_the_commands_environment(user):
    with ScriptedModel() as model:
        Cast(model)
        assert DISSENT in user.run("council", stdin=BRIEF, env=model.env("anthropic")).stdout
        assert sorted(request.model for request in model.requests) == ["reviewer"] * 3 + ["spare"] * 2


def test_that_endpoint_does_not_take_a_named_providers_place(council):
    with ScriptedModel() as other:
        Cast(other)
        council.run("--rounds", 1, env=other.env())
        assert (len(council.to()), [request.model for request in other.requests]) == (4, ["reviewer"])


def test_ask_is_the_reviewer_alone(council):
    outcome = council.user.json("ask", stdin=BRIEF)
    assert (outcome["state"], outcome["rounds"], outcome["dispatches"]) == ("done", 1, 1)
    assert [request.model for request in council.model.requests] == ["reviewer"] * 2


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ([], "at least two members"),
        ([{"model": "ash"}], "at least two members"),
        ([{"model": "ash"}, {"model": "birch"}, {"provider": "gone", "model": "cedar"}], "can't use cedar"),
        ([{"model": "ash"}, {"model": " "}], "names no model"),
    ],
)
def test_unusable_members_refuse(council, members, cause):
    council.model.models = ["reviewer"]
    council.advised.provide()
    council.configure(members=members)
    result = council.run(check=False)
    assert (result.returncode, result.stdout, council.model.requests) == (1, "", [])
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("options", "brief", "cause"),
    [
        ([], BRIEF.encode(), "No reviewer is chosen"),
        ([], b" \r\n", "empty"),
        ([], "选哪个？".encode("gbk"), "not UTF-8"),
        ([], BRIEF.encode("utf-16"), "not UTF-8"),
        ([], b"x" * 100_001, "100,000"),
        (["--rounds", "4"], BRIEF.encode(), "--rounds"),
        (["--project-dir", "missing"], BRIEF.encode(), "does not exist"),
        (["--resume", "0123"], b"", "no council 0123"),
        (["--resume", "0123", "--rounds", "1"], b"", "keeps those"),
    ],
    ids=range(9),
)
def test_bad_input(user, options, brief, cause):
    result = subprocess.run([*user.command, "council", *options], input=brief, cwd=user.project, capture_output=True)
    assert (bool(result.returncode), result.stdout) == (True, b"")
    assert cause in result.stderr.decode()
    assert b"Traceback" not in result.stderr


def test_a_long_chinese_brief_as_windows_saves_it(council):
    brief = "队列应该继续用 SQLite 吗？\n" * 5000
    result = council.run("--rounds", 1, brief="\ufeff" + brief.replace("\n", "\r\n"))
    assert f">\n{brief}</brief" in council.to()[0].text
    assert "调度：4 / 8 次" in result.stdout


@pytest.mark.parametrize(
    ("setting", "members", "needed"),
    [(None, 4, 3), (None, 2, 2), (None, 1, 1), ("all", 4, 4), (2, 4, 2), (0, 4, 2), (9, 4, 4)],
)
def test_quorum(setting, members, needed):
    assert quorum(setting, members) == needed
