"""Parsing a hook's input without holding up the other sessions.

A thread is not enough for megabytes, since the JSON parser keeps the interpreter's lock until it is done.
"""

import asyncio
import contextlib
import gc
import logging
import pickle
import sys
from dataclasses import replace

from companion.controller.configuration import Configuration, without_project_files
from companion.core.intake import admit
from companion.hosts.base import BadEvent, Hook
from companion.hosts.registry import HOSTS
from companion.system import processes, runtime
from companion.transport.channels import HookChannel
from companion.transport.requests import HookRequest

IN_A_THREAD_BYTES = 32 * 1024
IN_A_PROCESS_BYTES = 2 * 2**20
_PROCESS_SECONDS = 10

log = logging.getLogger(__name__)


class Parser:
    def __init__(self) -> None:
        self._one_process = asyncio.Lock()  # it may need many times the input's size in memory

    async def parse(self, request: HookRequest, channel: HookChannel | None) -> Hook:
        """Raises `BadEvent`."""
        if request.host not in HOSTS or request.oversized:
            raise BadEvent("it is too large" if request.oversized else "the host is unknown")
        if len(request.payload) <= IN_A_THREAD_BYTES:
            return _parse(request)
        if len(request.payload) <= IN_A_PROCESS_BYTES:
            return await asyncio.to_thread(_parse, request)
        async with channel.heartbeats() if channel else contextlib.nullcontext(), self._one_process:
            return await asyncio.to_thread(_parse_elsewhere, request)


def main() -> None:
    """The other process. It cuts the event to size, and so must hide secrets while it still sees them whole."""
    gc.disable()
    request: HookRequest = pickle.load(sys.stdin.buffer)
    outcome: Hook | BadEvent
    try:
        hook = _parse(replace(request, payload=sys.stdin.buffer.read()))
        effective = Configuration().effective(without_project_files(request.env, hook.origin.cwd))
        outcome = replace(hook, event=admit(hook.event, effective.redactor))
    except BadEvent as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)


def _parse(request: HookRequest) -> Hook:
    return HOSTS[request.host].parse(request.payload, request.env, request.at)


def _parse_elsewhere(request: HookRequest) -> Hook:
    parts = (pickle.dumps(replace(request, payload=b"")), request.payload)
    try:
        outcome: Hook | BadEvent = pickle.loads(
            processes.filter_through([*runtime.own_command(), "parse-event"], parts, _PROCESS_SECONDS)
        )
    except TimeoutError:
        raise BadEvent("it takes too long to read") from None
    except Exception as error:  # the program may have been moved or upgraded since this controller started
        log.warning("Parsing a large event in the controller itself: %s", type(error).__name__)
        return _parse(request)
    if isinstance(outcome, BadEvent):
        raise outcome
    return outcome
