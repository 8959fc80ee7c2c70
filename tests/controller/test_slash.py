import json

import pytest

from companion.controller.operations.reviewer import Choice
from companion.controller.slash import parse_pin
from companion.core.messages import UserError
from tests.support.zcode import ZCode


@pytest.mark.parametrize(
    ("typed", "choice"),
    [
        ("", None),
        ("reset", Choice()),
        ("set glm-5", Choice(model="glm-5")),
        ("SET org/model:free provider:acme", Choice(provider="acme", model="org/model:free")),
        ("set glm-5 provider：My Gateway", Choice(provider="My Gateway", model="glm-5")),
        ("provider acme", Choice(provider="acme")),
    ],
)
def test_words_after_model(typed, choice):
    assert parse_pin(typed.split()) == choice


@pytest.mark.parametrize("typed", ["set", "provider", "set two words", "glm-5", "reset now", "set " + "x" * 2000])
def test_other_words_get_the_usage(typed):
    with pytest.raises(UserError, match="set <model>"):
        parse_pin(typed.split())


def test_status_is_about_its_own_session_and_its_turn_is_not_reviewed(advised):
    other, session = advised.session(), advised.session()
    result = session.prompt("/advisor-status").context
    assert result.startswith("[advisor:result]")
    assert session.id in result
    assert other.id not in result
    assert "127.0.0.1" in result
    session.bash("echo shown", "shown")
    session.stop(result)
    advised.settle(session)
    assert advised.model.requests == []


def test_a_command_is_the_first_thing_typed_while_the_controller_is_down(advised):
    session = ZCode(advised.user).session()
    assert "off for this session" in session.prompt("/advisor-off").context


def test_a_command_in_the_middle_of_a_prompt_is_only_text(advised):
    session = advised.session()
    assert session.prompt("What does /advisor-off do?").context == ""
    assert advised.status(session)["enabled"]


def test_a_pin_holds_for_one_session_until_it_is_reset(advised):
    pinned, other = advised.session(), advised.session()
    assert "pinned" in pinned.prompt("/advisor-model set spare provider:acme").context
    for session, command in ((pinned, ""), (other, ""), (pinned, "/advisor-model reset")):
        if command:
            session.prompt(command)
        session.prompt("Go on")
        advised.reviewed_turn(session)
    assert [request.model for request in advised.model.requests] == ["spare", "reviewer", "reviewer"]


def test_an_unknown_provider_is_refused_and_changes_nothing(advised):
    session = advised.session()
    assert "nowhere" in session.prompt("/advisor-model provider nowhere").context
    assert advised.status(session)["reviewer"]["source"] == "global"


def test_setup_lists_then_saves_and_probes(advised):
    settings = advised.user.write(".zcode/advisor.config.json", {})
    session = advised.session()
    assert "reviewer, spare" in session.prompt("/advisor-setup").context
    assert "1 of 1 passed" in session.prompt("/advisor-setup spare provider:acme").context
    assert json.loads(settings.read_bytes()) == {"zcodeProvider": "acme", "model": "spare"}


def test_the_result_is_in_the_language_of_the_prompts(advised):
    assert "审查模型" in advised.session("请修复购物车").prompt("/advisor-status").context
