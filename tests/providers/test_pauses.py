from types import SimpleNamespace

import pytest

from companion.providers.failures import refusal
from companion.providers.pauses import Pauses
from companion.providers.provider import Provider

PROVIDER = Provider("p", "P", "openai", "https://llm.invalid", "key")


@pytest.fixture
def now():
    return SimpleNamespace(monotonic=0, wall=10**9)


@pytest.fixture
def pauses(now):
    return Pauses(clocks=(lambda: now.monotonic, lambda: now.wall))


def fail(pauses, *statuses):
    for status in statuses:
        pauses.failed(PROVIDER, refusal(PROVIDER, status, "", {}))


def test_the_pause_grows_to_a_limit_and_a_success_resets_it(pauses, now):
    fail(pauses, 500, 500)
    lengths = []
    for _ in range(7):
        assert pauses.of(PROVIDER) is None
        fail(pauses, 500, 500, 500)  # reviews that were in flight together
        lengths.append(pauses.of(PROVIDER).seconds)
        now.monotonic += lengths[-1]
    assert lengths == [60, 120, 240, 480, 960, 1800, 1800]
    pauses.succeeded(PROVIDER)
    fail(pauses, 500, 500)
    assert pauses.of(PROVIDER) is None


def test_a_wrong_model_does_not_pause_the_others(pauses):
    fail(pauses, 404, 400, 404, 404)
    assert pauses.of(PROVIDER) is None


@pytest.mark.parametrize(("awake", "wall", "left"), [(10, 10, 50), (1, 9000, None), (10, -9000, 50), (61, -9000, None)])
def test_sleep_and_clock_jumps_never_lengthen_a_pause(pauses, now, awake, wall, left):
    fail(pauses, 401)
    now.monotonic += awake
    now.wall += wall
    pause = pauses.of(PROVIDER)
    assert (pause and pause.seconds) == left
