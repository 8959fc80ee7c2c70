import asyncio
import itertools
import threading
import time
from email.utils import formatdate

import pytest

from companion.providers.client import ModelClient, ModelError, Tries
from companion.providers.conversation import Usage
from tests.providers.calls import READ, REQUEST, busy, call, events, failure, target
from tests.support.models import KEY, Reply


@pytest.mark.parametrize("status", [408, 429, 500, 503, 529])
async def test_a_passing_fault_is_retried(client, model, status):
    model.script(busy(status), busy(status), "ok")
    seen = []
    done = await call(client, target(model), before_call=lambda: seen.append(len(model.requests)), on_usage=seen.append)
    assert done.text == "ok"
    assert seen == [0, 1, 2, Usage(input=100, output=10)]


async def test_calls_are_shared_and_capped(client, model):
    model.script("ok")
    model.default = busy()
    tries = Tries(3, 20)
    await client.complete(target(model), REQUEST, tries)
    for reason in ("llm_http_503", "llm_error"):
        with pytest.raises(ModelError) as caught:
            await client.complete(target(model), REQUEST, tries)
        assert (caught.value.reason, len(model.requests)) == (reason, 3)


async def test_retry_after_is_waited_for(client, model):
    model.script(Reply(status=429, headers={"Retry-After": "1"}))
    times = []
    await call(client, target(model), before_call=lambda: times.append(time.monotonic()))
    assert times[1] - times[0] >= 0.95


@pytest.mark.parametrize("as_date", [False, True])
async def test_a_wait_past_the_deadline_fails_at_once_and_becomes_the_pause(client, model, as_date):
    when = formatdate(time.time() + 600, usegmt=True) if as_date else "600"
    model.script(Reply(status=429, headers={"Retry-After": when}))
    assert (await failure(client, target(model))).reason == "llm_http_429"
    assert len(model.requests) == 1
    assert 550 < client.pause_of(target(model).provider).seconds <= 600


async def test_a_budget_can_stop_a_retry(client, model):
    def spend():
        if model.requests:
            raise TimeoutError("the caller's own")

    model.script(busy())
    with pytest.raises(TimeoutError, match="own"):
        await call(client, target(model), before_call=spend)
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("reply", "reason", "cause", "words"),
    [
        (Reply(f"Bad key {KEY}\x1b[2J", status=401), "llm_http_401", "key", "Bad key …"),
        (Reply(status=402), "llm_http_402", "balance", "balance"),
        (Reply(status=403, raw=b"<html>no</html>"), "llm_http_403", "key", "Forbidden"),
        (Reply("Your credit balance is too low", status=400), "llm_http_400", "balance", "too low"),
        (Reply(status=429, raw={"error": {"code": "1113", "message": "余额不足"}}), "llm_http_429", "balance", "余额"),
        (Reply(status=400, raw=[{"error": {"message": "API key not valid"}}]), "llm_http_400", "key", "not valid"),
        (Reply("no model {x}", status=404), "llm_http_404", None, "no model {x}"),
        (Reply("max_tokens is too large", status=400), "llm_http_400", None, "too large"),
        (Reply(raw={"success": False, "code": 1000, "msg": "身份验证失败"}), "llm_error", "key", "1000"),
        (Reply(raw={"code": 404, "msg": "no such model"}), "llm_http_404", None, "no such model"),
        (
            Reply(raw={"base_resp": {"status_code": 1008, "status_msg": "insufficient balance"}}),
            "llm_error",
            "balance",
            "1008",
        ),
        (Reply(raw=b"<!doctype html><title>Welcome</title>"), "llm_error", "server", "/v1"),
    ],
)
async def test_a_lasting_fault_is_named_and_not_retried(client, model, reply, reason, cause, words):
    model.script(reply)
    error = await failure(client, target(model))
    assert (error.reason, error.cause, len(model.requests)) == (reason, cause, 1)
    assert words in error.message.en
    assert KEY not in f"{error.message} {error.detail} {error!r}"
    assert error.message.zh.isprintable()
    pause = client.pause_of(target(model).provider)
    assert (pause and pause.cause) == (cause if cause in ("key", "balance") else None)


@pytest.mark.parametrize(
    "event",
    [
        {"error": {"message": "overloaded"}},
        {"type": "error", "message": "overloaded"},
        {"type": "response.failed", "response": {"error": {"message": "overloaded"}}},
    ],
)
async def test_an_error_inside_a_stream(client, model, protocol, event):
    model.script(Reply(raw=events({"type": "ping"}, event)))
    error = await failure(client, target(model, protocol), calls=1)
    assert (error.reason, error.cause, error.detail[:10]) == ("llm_error", "server", "overloaded")


async def test_quirks_are_learned_once_for_each_model(client, model):
    def strict(request):
        if "max_tokens" in request.body:
            return Reply("'max_tokens' is not supported. Use 'max_completion_tokens' instead.", status=400)
        return Reply("Only the default temperature is supported", status=400) if "temperature" in request.body else "ok"

    model.default = strict
    for name, total in [("o3", 3), ("o3", 4), ("o4", 7)]:
        assert (await call(client, target(model, model=name))).text == "ok"
        assert len(model.requests) == total
    assert model.requests[-1].body["max_completion_tokens"] == 500


@pytest.mark.parametrize(
    ("protocol", "refusal", "adapted"),
    [
        ("openai", Reply("Stream must be set to true", status=400), lambda body: body["stream"]),
        ("anthropic", busy(524), lambda body: body["stream"]),
        ("anthropic", Reply("unknown field cache_control", status=400), lambda body: body["system"] == "Be brief."),
        (
            "anthropic",
            Reply("adaptive thinking is not supported", status=400),
            lambda b: "budget_tokens" in b["thinking"],
        ),
        ("responses", Reply("Unsupported: max_output_tokens", status=400), lambda b: "max_output_tokens" not in b),
        ("responses", Reply("Encrypted content is not supported", status=400), lambda body: "include" not in body),
    ],
)
async def test_other_quirks(client, model, protocol, refusal, adapted):
    model.script(refusal, "ok")
    assert (await call(client, target(model, protocol, variant="low"), REQUEST.but(tools=(READ,)))).text == "ok"
    assert [bool(adapted(sent.body)) for sent in model.requests] == [False, True]


@pytest.mark.parametrize(
    ("reply", "refused"),
    [
        (Reply("gemma does not support tools", status=400), True),
        (Reply("No endpoints found that support tool use", status=404), True),
        (Reply("tools param requires --jinja flag", status=500), True),
        (Reply("tool_use ids must be unique", status=400), False),
    ],
)
async def test_a_refusal_of_tools_can_be_told(client, model, reply, refused):
    model.script(reply)
    error = await failure(client, target(model), REQUEST.but(tools=(READ,)))
    assert (error.tools_refused, error.cause, len(model.requests)) == (refused, None, 1)


async def test_three_failed_reviews_pause_a_provider_until_a_probe_succeeds(model):
    changes = []
    client = ModelClient(lambda: changes.append(client.pause_of(target(model).provider)))
    model.script(*[busy(429)] * 9)
    reasons = [(await failure(client, target(model))).reason for _ in range(4)]
    assert reasons == ["llm_http_429"] * 3 + ["paused"]
    assert len(model.requests) == 9
    await call(client, target(model, api_key="another-" + KEY))
    await call(client, target(model), ignore_pause=True)
    await call(client, target(model))
    assert [pause and pause.cause for pause in changes] == ["rate_limit", None]
    await client.close()


def drip():
    while True:
        time.sleep(0.02)
        yield b": still here\n\n"


@pytest.mark.parametrize("reply", [lambda _: Reply(wait=threading.Event()), lambda _: Reply(raw=drip())])
async def test_the_deadline_ends_a_hang_or_a_drip(client, model, reply):
    model.script(reply)
    error = await failure(client, target(model), seconds=0.4)
    assert (error.reason, error.cause) == ("llm_timeout", "network")


@pytest.mark.parametrize("opening", [b'{"choices": "', b"data: ", b"data: {}\n\n:"])
async def test_an_endless_answer_is_cut_at_the_size_limit(client, model, opening):
    model.script(Reply(raw=itertools.chain([opening], itertools.repeat(b"x" * 65536))))
    error = await failure(client, target(model), seconds=120)
    assert "16 MB" in error.message.en
    assert len(model.requests) == 1


@pytest.mark.parametrize("body", [lambda: itertools.repeat(events({}) * 5000), lambda: b"{}" * 4_000_000])
async def test_a_flood_of_events_does_not_outlast_the_deadline(client, model, protocol, body):
    model.script(Reply(raw=body()))
    assert (await failure(client, target(model, protocol), seconds=0.3)).reason == "llm_timeout"


async def test_an_endless_error_is_not_read_to_its_end(client, model):
    model.script(Reply(status=400, raw=itertools.repeat(b"x" * 65536)))
    assert (await failure(client, target(model))).reason == "llm_http_400"


@pytest.mark.parametrize(
    ("protocol", "ending"),
    [
        ("openai", b"data: [DONE]\n"),
        ("responses", events({"type": "response.completed"})),
        ("anthropic", events({"type": "message_stop"})),
    ],
)
async def test_a_finished_stream_need_not_be_closed(client, model, protocol, ending):
    model.script(Reply(raw=itertools.chain([ending], drip())))
    assert (await call(client, target(model, protocol))).text == ""


async def test_cancelling_is_no_failure(client, model):
    model.default = Reply(wait=threading.Event())
    for _ in range(3):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(call(client, target(model)), 0.05)
    assert client.pause_of(target(model).provider) is None


@pytest.mark.parametrize(
    "listing",
    [["a", "b"], Reply(raw=[{"id": "a"}, {"id": "b"}]), Reply(raw={"models": ["a", {"name": "b\x1b[0m"}, "a", 3]})],
)
async def test_live_model_lists(client, model, protocol, listing):
    model.models = listing
    assert await client.list_models(target(model, protocol).provider) == ["a", "b"]
    assert model.lookups[0].path.startswith("/v1/models")
    assert model.lookups[0].headers["Authorization"] == f"Bearer {KEY}"


async def test_a_refused_model_list_pauses_nothing(client, model):
    model.models = Reply(status=403)
    with pytest.raises(ModelError, match="403"):
        await client.list_models(target(model).provider)
    assert client.pause_of(target(model).provider) is None
