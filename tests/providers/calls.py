"""Shorthand for calling a scripted model."""

import json

import pytest

from companion.providers.client import ModelError, Tries
from companion.providers.conversation import Request, Tool, UserText
from companion.providers.provider import Provider, Target
from tests.support.models import KEY, Reply

REQUEST = Request(system="Be brief.", messages=(UserText(text="Hello"),), max_tokens=500, temperature=0.2)
READ = Tool(name="read", description="Read a file.", parameters={"type": "object", "properties": {}})


def target(server, protocol="openai", model="reviewer", variant="", **changes):
    fields = {"id": "p", "name": "P", "protocol": protocol, "base_url": server.url, "api_key": KEY} | changes
    return Target(Provider(**fields), model, variant)


async def call(client, where, request=REQUEST, calls=3, seconds=20, **options):
    return await client.complete(where, request, Tries(calls, seconds, **options))


async def failure(*arguments, **options):
    with pytest.raises(ModelError) as caught:
        await call(*arguments, **options)
    return caught.value


def busy(status=503):
    return Reply("busy", status=status, headers={"Retry-After": "0"})


def events(*values):
    return b"".join(f"data: {json.dumps(value)}\n\n".encode() for value in values)
