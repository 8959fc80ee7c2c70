import json

import pytest

from companion.controller.configuration import Configuration, without_project_files
from companion.core.messages import UserError
from tests.support.advised import codes
from tests.support.models import ScriptedModel

FILE = ".zcode/advisor.config.json"
URL, KEY = "ZCODE_ADVISOR_BASE_URL", "ZCODE_ADVISOR_API_KEY"


def problem_codes(effective):
    return [problem.code for problem in effective.problems]


def test_a_broken_file_keeps_its_last_good_values_and_is_not_overwritten(user):
    user.configure(maxTokens=512)
    configuration = Configuration()
    assert configuration.effective().settings.max_tokens == 512
    path = user.write(FILE, '{\n "maxTokens": 256,\n}')
    effective = configuration.effective()
    assert (effective.settings.max_tokens, problem_codes(effective), effective.target()) == (
        512,
        ["config_invalid"],
        None,
    )
    with pytest.raises(UserError):
        configuration.save({"model": "m"})
    assert path.read_text() == '{\n "maxTokens": 256,\n}'


def test_with_no_good_values_no_model_is_called(user):
    user.write(FILE, "{")
    with pytest.raises(UserError, match=r"advisor\.config\.json"):
        Configuration().effective({URL: "https://llm.example/v1", KEY: "k" * 20}).target()


def test_a_save_keeps_unknown_keys_and_drops_retired_ones(user):
    path = user.write(FILE, {"mine": [1], "apiKey": "old", "baseUrl": "x", "taskGuard": {"enabled": False, "own": 1}})
    Configuration().save({"model": "m", "taskGuard": {"maxListItems": 3}})
    guard = {"enabled": False, "own": 1, "maxListItems": 3}
    assert json.loads(path.read_bytes()) == {"mine": [1], "model": "m", "taskGuard": guard}


def test_a_sessions_url_never_gets_the_controllers_key(monkeypatch):
    for name, value in {URL: "https://own.example/v1", KEY: "own-0f3a9c71d2b8", "ZCODE_ADVISOR_MODEL": "m"}.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=KEY):
        Configuration().effective({URL: "https://other.example/v1"}).target()


def test_a_project_can_not_plant_a_provider_file_or_a_certificate(user):
    outside = {"ZCODE_PERSONAL_PROVIDER_CONFIG_FILE": str(user.home / "providers.json"), "ZCODE_ADVISOR_MODEL": "m"}
    planted = {"ZCODE_BUILTIN_PROVIDER_CONFIG_FILE": str(user.project / "b.json"), "ZCODE_AGENT_CA_CERT": "ca.pem"}
    assert without_project_files(outside | planted, str(user.project)) == outside


def test_a_sessions_endpoint_serves_that_session_alone_and_is_not_stored(advised):
    with ScriptedModel() as own:
        own.key = "session-5d1e7b20c9a4"
        first = advised.session(env=own.env("anthropic", "theirs"))  # its hook starts the controller
        for session in (first, advised.session()):
            advised.reviewed_turn(session)
    assert [request.model for request in own.requests] == ["theirs"]
    assert [request.model for request in advised.model.requests] == ["reviewer"]
    assert own.key.encode() not in advised.stored_bytes()


def test_a_change_holds_from_the_next_event(advised):
    session = advised.session()
    advised.user.configure(model="spare", maxTokens="99999", systemPrompt="Be brief.", redactPatterns=[r"ORDER-\d+"])
    session.bash("cat orders", "ORDER-4711")
    advised.reviewed_turn(session)
    (request,) = advised.model.requests
    assert (request.model, request.body["max_tokens"]) == ("spare", 16_384)
    assert request.body["messages"][0]["content"] == "Be brief."
    assert "4711" not in request.text
    assert {"config_out_of_range", "system_prompt"} <= set(codes(advised.status(session)))


def test_a_named_provider_that_is_gone_is_not_replaced(advised):
    advised.user.configure(zcodeProvider="gone")
    session = advised.session()
    advised.reviewed_turn(session)
    assert advised.model.requests == []
    assert "gone" in advised.status(session)["health"]["summary"]


def test_the_state_folder_can_be_moved(advised):
    advised.user.configure(stateDir="~/elsewhere")
    advised.state_dir = advised.user.home / "elsewhere"
    session = advised.session()
    advised.reviewed_turn(session)
    assert advised.status(session)["reviews"] == 1
    assert not (advised.user.home / ".zcode/advisor/advisor.sqlite").exists()


def test_the_last_good_values_outlast_the_controller(advised):
    advised.user.configure(excludeProjects=["~/project"])
    advised.session()
    advised.user.run("stop")
    advised.user.write(FILE, "{,")
    view = advised.status(advised.session())
    assert (view["gate"], view["reviewer"]["model"]) == ("excluded", "reviewer")
    assert "config_invalid" in codes(view)


def test_one_bad_value_lifts_no_privacy_setting(user):
    user.configure(reviewMode="synch", startEnabled=False, redactPatterns=["4711"])
    effective = Configuration().effective()
    assert (effective.settings.start_enabled, effective.redactor.redact("4711")) == (False, "[REDACTED:custom]")
    assert effective.blocker


def test_choosing_the_shells_endpoint_never_falls_back_on_a_provider(advised):
    advised.user.write(FILE, {})
    with ScriptedModel() as own:
        advised.user.run("setup", "--model", "local", env=own.env(model=""))
    session = advised.session()
    advised.reviewed_turn(session)
    assert advised.model.requests == []
    assert "env_incomplete" in codes(advised.status(session))


def test_status_does_not_say_that_nothing_leaves_while_a_session_sends(advised):
    advised.user.write(FILE, {})
    advised.session(env=advised.model.env())
    assert "no_reviewer" not in codes(advised.user.json("status"))


def test_a_model_that_was_never_tried_is_not_green(advised):
    session = advised.session()
    advised.reviewed_turn(session)
    advised.user.configure(model="spare")
    assert advised.status(session)["health"]["light"] == "grey"
