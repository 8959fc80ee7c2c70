import json

import pytest

from companion.core.settings import Settings
from companion.providers.client import Tries
from companion.providers.provider import ModelSpec
from companion.providers.reviewer import ask_reviewer
from tests.providers.calls import busy, target
from tests.support.models import Reply

FRAME = {"severity": "concern", "note": "The test still fails.", "evidence": "1 failed"}
THINKING = Reply(reasoning=f"Perhaps {json.dumps(FRAME)}, or", cut_off=True)


async def ask(client, where, allow_fallback=True, **settings):
    return await ask_reviewer(
        client, where, Settings(**settings), "system", "steps", allow_fallback=allow_fallback, tries=Tries(3, 20)
    )


async def test_a_verdict_with_the_parameters_of_the_settings(client, model, protocol):
    model.script(FRAME)
    opinion = await ask(client, target(model, protocol), max_tokens=999, temperature=0.5)
    assert (opinion.verdict.model_dump(), opinion.reason, opinion.model) == (FRAME, "", "reviewer")
    body = model.requests[0].body
    assert (body.get("max_tokens", body.get("max_output_tokens")), body["temperature"]) == (999, 0.5)


@pytest.mark.parametrize(
    ("replies", "outcome", "rooms"),
    [
        ([{"severity": "none"}], "none", [4096]),
        ([""], "llm_empty_response", [4096]),
        (['{"severity": "concern", "note": '], "unparsed", [4096]),
        (["The loop never ends."], "nit", [4096]),
        ([Reply(reasoning=json.dumps(FRAME))], "concern", [4096]),
        ([Reply(reasoning="The loop never ends.")], "llm_empty_response", [4096]),
        ([Reply(FRAME, cut_off=True)], "concern", [4096]),
        ([THINKING, FRAME], "concern", [4096, 8192]),
        ([THINKING, THINKING], "llm_empty_response", [4096, 8192]),
        ([Reply("Let me think about", cut_off=True)] * 2, "unparsed", [4096, 8192]),
        ([THINKING, Reply("max_tokens is too large", status=400)], "llm_empty_response", [4096, 8192]),
        ([busy(), busy(), THINKING], "llm_empty_response", [4096] * 3),
        ([busy()] * 3, "llm_http_503", [4096] * 3),
    ],
)
async def test_every_review_has_an_outcome(client, model, replies, outcome, rooms):
    model.script(*replies)
    opinion = await ask(client, target(model))
    assert (opinion.verdict.severity if opinion.verdict else opinion.reason) == outcome
    assert (opinion.message is None) == (opinion.verdict is not None)
    assert opinion.rescued == (outcome == "nit")
    assert [sent.body["max_tokens"] for sent in model.requests] == rooms


async def test_no_second_try_when_the_model_has_no_more_room(client, model):
    model.script(THINKING)
    opinion = await ask(client, target(model, specs={"reviewer": ModelSpec(max_output=4096)}))
    assert "maxTokens" in opinion.message.en
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("replies", "allowed", "used"),
    [
        ([""], True, True),
        (["prose"], True, True),
        ([404], True, True),
        ([THINKING, THINKING], True, True),
        ([""], False, False),
        ([400], True, False),
        ([401], True, False),
        ([busy(), busy(), ""], True, False),
    ],
)
async def test_the_fallback_model(client, model, replies, allowed, used):
    model.script(*replies, FRAME)
    opinion = await ask(client, target(model), allowed, fallback_model="spare", prose_fallback=False)
    assert [sent.model for sent in model.requests] == ["reviewer"] * len(replies) + ["spare"] * used
    assert (opinion.used_fallback, bool(opinion.verdict), opinion.model == "spare") == (used, used, used)
    assert opinion.message


async def test_a_paused_provider_is_not_called_and_the_cause_is_kept(client, model):
    model.script(402)
    await ask(client, target(model))
    opinion = await ask(client, target(model), fallback_model="spare")
    assert (opinion.reason, opinion.cause, len(model.requests)) == ("paused", "balance", 1)
