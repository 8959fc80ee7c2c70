"""A huge event is parsed in another process, with the result that the controller itself would get."""

import asyncio
import json
import sys

import pytest

from companion.controller import parsing
from companion.controller.configuration import Configuration
from companion.core.intake import OUTPUT_LIMIT, admit
from companion.hosts.base import BadEvent
from companion.hosts.registry import HOSTS
from companion.system import runtime
from companion.transport.requests import HookRequest

KEY = "plain-words-that-only-the-environment-marks"
FILLER = "compiling\n" * (parsing.IN_A_PROCESS_BYTES // 10)


def request_with(**fields):
    payload = {"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Bash", "tool_response": FILLER}
    env = {"ZCODE_ADVISOR_API_KEY": KEY}
    return HookRequest("1-a", "zcode", "PostToolUse", 1.0, env, json.dumps(payload | fields).encode())


def parse(request):
    return asyncio.run(parsing.Parser().parse(request, None))


def test_it_comes_back_cut_and_redacted():
    request = request_with(tool_response=f"{KEY} " * 1000 + FILLER + "完成")
    redactor = Configuration().effective(request.env).redactor
    event = parse(request).event
    assert event == admit(HOSTS["zcode"].parse(request.payload, request.env, request.at).event, redactor)
    assert event == admit(event, redactor)
    assert len(event.output) <= OUTPUT_LIMIT
    assert "plain-" not in event.output


def test_an_unusable_one_still_names_its_session():
    with pytest.raises(BadEvent) as refusal:
        parse(request_with(tool_name=""))
    assert refusal.value.session_id == "s"


@pytest.mark.parametrize("command", [["no-such-program"], [sys.executable, "-c", "exit(1)"], [sys.executable, "-V"]])
def test_without_the_other_process_it_is_parsed_here(monkeypatch, command):
    monkeypatch.setattr(runtime, "own_command", lambda: command)
    assert parse(request_with()).event.output == FILLER


def test_a_process_that_hangs_is_ended(monkeypatch):
    monkeypatch.setattr(runtime, "own_command", lambda: [sys.executable, "-c", "import time; time.sleep(600)"])
    monkeypatch.setattr(parsing, "_PROCESS_SECONDS", 0.2)
    with pytest.raises(BadEvent, match="too long"):
        parse(request_with())
