"""The three protocols against a server that we did not write. Needs `llama-server` and `uv` on the PATH."""

import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from companion.core.settings import Settings
from companion.providers import wire
from companion.providers.client import Tries
from companion.providers.connection import Connections
from companion.providers.conversation import AssistantTurn, Request, ToolCall, ToolResult, UserText
from companion.providers.provider import PATHS
from companion.providers.quirks import Quirk
from companion.providers.reviewer import ask_reviewer
from tests.providers.calls import READ, call, failure, target
from tests.support.machine import CACHE, INSTALLER_ENV, program
from tests.support.models import KEY
from tests.support.user import eventually

pytestmark = [pytest.mark.opt_in("llama"), pytest.mark.timeout(900)]

ASKED = UserText(text="What is the capital of France?")
QUESTION = Request(system="Answer in one short sentence.", messages=(ASKED,), max_tokens=64, temperature=0)


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    server, weights = program("llama-server"), CACHE / "smollm2-135m.gguf"
    if not weights.exists():
        CACHE.mkdir(exist_ok=True)
        draft = weights.with_suffix(".part")
        convert = [program("uv"), "run", "--script", Path(__file__).with_name("smollm.py"), draft]
        subprocess.run(convert, env=INSTALLER_ENV, check=True)
        draft.rename(weights)
    folder = tmp_path_factory.mktemp("llama")
    log = folder / "log"
    command = [server, "-m", weights, "--alias", "reviewer", "--api-key", KEY, "--port", "0", "-c", "2048", "-t", "1"]
    with (
        log.open("wb") as output,
        subprocess.Popen(command, env={"HOME": str(folder)}, stdout=output, stderr=output) as process,
    ):
        try:
            ready = eventually(lambda: re.search(r"listening on (http://\S+)", log.read_text(errors="replace")), 120)
            yield SimpleNamespace(url=f"{ready[1]}/v1")
        finally:
            process.kill()


async def test_an_answer_whole_and_streamed(client, llama, protocol):
    where = target(llama, protocol)
    whole = await call(client, where, QUESTION, seconds=120)
    assert "Paris" in whole.text
    assert not whole.cut_off

    connections, answer = Connections(), wire.DIALECTS[protocol].answer()
    body = wire.request_body(where, QUESTION, {Quirk.STREAM})
    events = [event async for event in connections.exchange(where.provider, where.provider.url(PATHS[protocol]), body)]
    await connections.close()
    for event in events:
        answer.add(event)
    streamed = answer.completion()
    assert len(events) > 3
    assert (streamed.text.strip(), streamed.cut_off, streamed.usage.total) == (whole.text, False, whole.usage.total)


async def test_a_cut_is_noticed(client, llama, protocol):
    assert (await call(client, target(llama, protocol), QUESTION.but(max_tokens=2), seconds=120)).cut_off


async def test_a_conversation_with_tools_is_accepted(client, llama, protocol):
    looked = AssistantTurn(tool_calls=(ToolCall(id="call_1", name="read", arguments='{"path": "a"}'),))
    messages = (ASKED, looked, ToolResult(call_id="call_1", text="It is Paris."))
    request = QUESTION.but(messages=messages, tools=(READ,), may_call_tools=False)
    assert (await call(client, target(llama, protocol), request, seconds=120)).text


async def test_a_review_ends_in_a_verdict(client, llama, protocol):
    where, settings = target(llama, protocol), Settings(max_tokens=64, temperature=0)
    opinion = await ask_reviewer(
        client, where, settings, QUESTION.system, ASKED.text, allow_fallback=False, tries=Tries(3, 120)
    )
    assert (opinion.verdict.severity, opinion.rescued) == ("nit", True)


async def test_the_model_list_and_a_wrong_key(client, llama, protocol):
    assert await client.list_models(target(llama, protocol).provider) == ["reviewer"]
    error = await failure(client, target(llama, protocol, api_key="wrong"))
    assert (error.reason, error.cause) == ("llm_http_401", "key")
