import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from companion.providers import wire
from companion.providers.conversation import Request, ToolResult, Usage, UserText
from companion.providers.failures import refusal, reports_error
from companion.providers.provider import ModelSpec, Provider
from tests.providers.calls import READ, REQUEST, call, events, failure, target
from tests.support.models import KEY, PROTOCOLS, Call, Reply

both_shapes = pytest.mark.parametrize("stream", [False, True])


@both_shapes
async def test_an_answer_is_read_in_whichever_shape_it_comes(client, model, protocol, stream):
    model.script(Reply("你好, world", reasoning="Let me see.", usage=(120, 7), stream=stream))
    completion = await call(client, target(model, protocol))
    assert (completion.text, completion.reasoning, completion.cut_off) == ("你好, world", "Let me see.", False)
    assert completion.usage == Usage(input=120, output=7)
    (sent,) = model.requests
    assert (sent.protocol, sent.model, sent.text) == (protocol, "reviewer", "Be brief.\nHello")
    assert sent.body["temperature"] == 0.2
    assert sent.body.get("store") is (False if protocol == "responses" else None)


@both_shapes
async def test_a_cut_is_noticed(client, model, protocol, stream):
    model.script(Reply("Half a", cut_off=True, stream=stream))
    assert (await call(client, target(model, protocol))).cut_off


async def test_a_response_that_fills_its_limit_is_cut_whatever_it_says(client, model):
    model.script(Reply("Half a", usage=(100, REQUEST.max_tokens)))
    assert (await call(client, target(model, "responses"))).cut_off


async def test_think_tags_are_stripped_after_joining_the_chunks(client, model, protocol):
    model.script(Reply("<think>private</think>Public.", stream=True))
    completion = await call(client, target(model, protocol))
    assert (completion.text, completion.reasoning) == ("Public.", "private")


@both_shapes
async def test_a_conversation_with_tools_survives_being_stored(client, model, protocol, stream):
    asked = [Call("read", {"path": "说明.md"}), Call("read", {"path": "b.py"})]
    model.script(Reply("Looking.", calls=asked, reasoning="Need the files.", stream=stream), "Done.")
    request = REQUEST.but(tools=(READ,))
    first = await call(client, target(model, protocol), request)
    assert [(c.id, c.name, json.loads(c.arguments)) for c in first.tool_calls] == [
        (c.id, c.name, c.arguments) for c in asked
    ]

    results = [ToolResult(call_id=c.id, text=f"result {n}") for n, c in enumerate(first.tool_calls)]
    request = request.but(messages=(*request.messages, first.turn, *results), may_call_tools=False)
    resumed = Request.model_validate_json(request.model_dump_json())
    assert (await call(client, target(model, protocol), resumed)).text == "Done."
    sent = model.requests[1]
    assert all(part in sent.text for part in ("Need the files.", "Looking.", "b.py", "result 0", "result 1"))
    assert sent.text.count(asked[0].id) == 2
    assert ("sealed" in sent.text) == (protocol != "openai")
    assert sent.body["tool_choice"] in ("none", {"type": "none"})
    if protocol == "anthropic":
        assert [message["role"] for message in sent.body["messages"]] == ["user", "assistant", "user"]


async def test_anthropic_caches_the_system_prompt_and_only_a_conversation_that_goes_on(client, model):
    for request in (REQUEST, REQUEST.but(tools=(READ,))):
        await call(client, target(model, "anthropic"), request)
    review, council = (sent.body for sent in model.requests)
    assert review["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert "cache_control" not in json.dumps(review["messages"])
    assert "cache_control" in council["messages"][-1]["content"][-1]


def chat(message, **more):
    return {"choices": [{"message": message}], **more}


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


@pytest.mark.parametrize(
    ("protocol", "raw", "cut_off"),
    [
        ("openai", chat({"content": "ok"}), False),
        ("openai", chat({"content": "ok", "tool_calls": None}, usage=None, error=None, code=0), False),
        ("openai", chat({"content": [{"type": "thinking", "text": "no"}, {"type": "text", "text": "ok"}]}), False),
        ("openai", b"\xef\xbb\xbf\n\n " + json.dumps(chat({"content": "ok"})).encode() + b"data: [DONE]\n\n", False),
        ("openai", b": ping\r\n\r\n" + events(delta("stop", content="ok")).replace(b"\n", b"\r\n"), False),
        ("openai", events(delta(content="o"), delta("stop", content="k")).replace(b"\n\n", b"\n"), False),
        ("openai", events(delta("stop", content="ok"), chat({"content": "ok"})), False),
        ("openai", events(delta(content="ok")) + b'data: {"choi', True),
        ("responses", {"output": [{"content": [{"text": "ok"}]}]}, False),
        ("responses", {"output_text": "ok"}, False),
        (
            "responses",
            events({"type": "response.output_text.delta", "delta": "ok"}, {"type": "response.completed"}),
            False,
        ),
        ("responses", events({"type": "response.output_text.delta", "delta": "ok"}), True),
        ("anthropic", {"content": [{"text": "ok"}, 7], "base_resp": {"status_code": 0}}, False),
        ("anthropic", {"content": "ok", "usage": {"input_tokens": "many"}}, False),
        ("anthropic", events({"type": "content_block_delta", "delta": {"text": "ok"}}), True),
    ],
)
async def test_sparse_and_odd_answers(client, model, protocol, raw, cut_off):
    model.script(Reply(raw=raw))
    completion = await call(client, target(model, protocol))
    assert (completion.text, completion.cut_off) == ("ok", cut_off)
    assert completion.usage.input > 10, "unreported usage is estimated"
    assert completion.usage.output == 1


async def test_half_characters_are_joined_or_replaced(client, model):
    model.script(Reply(raw=events(delta(content="\ud83d"), delta("stop", content="\ude00 \ud800"))))
    assert (await call(client, target(model))).text == "😀 \ufffd"


async def test_calls_without_ids_or_with_one_index_stay_apart(client, model):
    signed = {"index": 0, "id": "a", "function": {"name": "read", "arguments": {"n": 1}}, "extra_content": {"g": "s"}}
    pieces = [signed, {"index": 0, "id": "b", "function": {"name": "grep"}}, {"index": 1, "function": {"name": "glob"}}]
    model.script(Reply(raw=events(*(delta("tool_calls", tool_calls=[piece]) for piece in pieces))))
    completion = await call(client, target(model))
    assert [(c.name, c.arguments) for c in completion.tool_calls] == [
        ("read", '{"n": 1}'),
        ("grep", "{}"),
        ("glob", "{}"),
    ]
    assert all(c.id for c in completion.tool_calls)
    await call(client, target(model), REQUEST.but(messages=(UserText(text="?"), completion.turn)))
    assert model.requests[1].body["messages"][-1]["tool_calls"][0]["extra_content"] == {"g": "s"}


@pytest.mark.parametrize(
    ("protocol", "usage"),
    [
        ("openai", {"prompt_tokens": 100, "completion_tokens": "5", "prompt_tokens_details": {"cached_tokens": 80}}),
        ("openai", {"prompt_tokens": 100, "completion_tokens": 5, "prompt_cache_hit_tokens": 80}),
        ("responses", {"input_tokens": 100, "output_tokens": 5, "input_tokens_details": {"cached_tokens": 80}}),
        (
            "anthropic",
            {"input_tokens": 15, "output_tokens": 5, "cache_read_input_tokens": 80, "cache_creation_input_tokens": 5},
        ),
    ],
)
async def test_cached_tokens_are_part_of_the_input(client, model, protocol, usage):
    model.script(Reply(raw={"output": [], "usage": usage}))
    assert (await call(client, target(model, protocol))).usage == Usage(input=100, output=5, cached=80)


@pytest.mark.parametrize(
    ("protocol", "variant", "mapping", "fields"),
    [
        ("openai", "High", "", {"reasoning_effort": "high"}),
        ("responses", "disabled", "", {"reasoning": {"effort": "none"}}),
        ("anthropic", "low", "", {"thinking": {"type": "adaptive"}, "output_config": {"effort": "low"}}),
        ("anthropic", "off", "", {"thinking": {"type": "disabled"}}),
        ("openai", 'on"', '{"thinking": {"type": reasoningLevel}, "model": "x"}', {"thinking": {"type": 'on"'}}),
        ("openai", "low", 'reasoningLevel == "low" ? {} : {"a": 1}', {"reasoning_effort": "low"}),
    ],
)
async def test_reasoning_levels(client, model, protocol, variant, mapping, fields):
    await call(client, target(model, protocol, variant=variant, specs={"reviewer": ModelSpec(300, mapping)}))
    body = model.requests[0].body
    assert body == body | fields | {"model": "reviewer"}
    assert "temperature" not in body
    assert body.get("max_tokens", body.get("max_output_tokens")) == 300


async def test_deep_nesting_is_refused(client, model):
    model.script(Reply(raw=b'{"choices":' + b"[" * 100_000))
    assert (await failure(client, target(model))).reason == "llm_error"


WORDS = st.sampled_from(
    """choices message delta content text type tool_calls function name arguments index id usage input_tokens output
    response item summary reasoning thinking tool_use input content_block content_block_delta response.completed
    response.output_item.done function_call error code base_resp finish_reason reasoning_details""".split()  # noqa: SIM905
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=5),
    max_leaves=20,
)


@settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.dictionaries(WORDS, VALUES, max_size=5), max_size=4))
def test_any_objects_give_a_completion_that_can_be_stored(objects):
    for protocol in PROTOCOLS:
        answer = wire.DIALECTS[protocol].answer()
        for event in objects:
            answer.add(event)
        completion = wire.tidy(answer.completion(), {})
        assert json.loads(completion.model_dump_json())["text"] == completion.text
    for event in filter(reports_error, objects):
        error = refusal(Provider("p", "P", "openai", "http://llm.invalid", KEY), 200, event, {})
        assert error.reason.startswith("llm_")
        assert len(error.message.en) < 300
