import pytest

from companion.core.layers import Layered, overlay, overlay_env, overlay_session_env
from companion.core.messages import UserError


def from_file(**values):
    return overlay(Layered(), values, "file")


def env(**values):
    return {f"ZCODE_ADVISOR_{name}": value for name, value in values.items()}


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ({"maxTokens": "2048"}, {"maxTokens": 2048}),
        ({"startEnabled": "False"}, {"startEnabled": False}),
        ({"reviewMode": " Sync"}, {"reviewMode": "sync"}),
        ({"locale": "zh_cn"}, {"locale": "zh-CN"}),
        ({"apiKeyEnv": "MY_KEY"}, {"apiKeyEnv": ["MY_KEY"]}),
        ({"model": None, "unknown": 1}, {}),
        ({"taskGuard": {"maxListItems": "3"}}, {"taskGuard": {"maxListItems": 3}}),
    ],
)
def test_values_as_people_type_them(typed, clean):
    assert from_file(**typed) == from_file(**clean)


def test_numbers_out_of_range_are_clamped_and_reported():
    layered = from_file(maxTokens=1, temperature=9, taskGuard={"staleAfterCalls": 0})
    found = layered.settings
    assert (found.max_tokens, found.temperature, found.task_guard.stale_after_calls) == (64, 2, 1)
    assert [problem.code for problem in layered.problems] == ["config_out_of_range"] * 3


@pytest.mark.parametrize("values", [{"maxTokens": "many"}, {"reviewMode": "fast"}, {"council": []}])
def test_a_senseless_value_names_its_key(values):
    with pytest.raises(UserError, match=next(iter(values))):
        from_file(**values)


@pytest.mark.parametrize(
    ("milliseconds", "mode", "seconds"),
    [(999, "async", 240), (1000, "sync", 1), (9e6, "sync", 300), (9e6, "async", 600)],
)
def test_the_review_deadline(milliseconds, mode, seconds):
    assert from_file(reviewTimeoutMs=milliseconds, reviewMode=mode).settings.review_seconds == seconds


def test_the_environment_lies_over_the_file():
    variables = env(
        MODEL="theirs", DISABLED_CHECKS="loop, destructive", TASK_GUARD='{"enabled": false}', MAX_TOKENS="x"
    )
    layered = overlay_env(from_file(model="mine", maxTokens=512, taskGuard={"maxListItems": 2}), variables)
    found = layered.settings
    assert (found.model, found.disabled_checks, found.max_tokens) == ("theirs", ("loop", "destructive"), 512)
    assert (found.task_guard.enabled, found.task_guard.max_list_items) == (False, 2)
    assert (layered.sources["model"], layered.sources["maxTokens"]) == ("env", "file")
    assert [problem.code for problem in layered.problems] == ["config_invalid"]


def test_a_session_can_neither_raise_a_budget_nor_weaken_redaction():
    variables = env(MAX_TOKENS_PER_DAY="999", MAX_TOKENS_PER_SESSION="5", REDACT_PATTERNS='["b"]', STATE_DIR="/x")
    found = overlay_session_env(from_file(maxTokensPerDay=10, redactPatterns=["a"]), variables).settings
    assert (found.max_tokens_per_day, found.max_tokens_per_session) == (10, 5)
    assert (found.redact_patterns, found.state_dir) == (("a", "b"), "")
