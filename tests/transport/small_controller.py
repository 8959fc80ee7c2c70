"""A controller with nothing but the transport. It notes each event in a file, and does what the payload says."""

import asyncio
import json
import os
import sys
import time
from pathlib import Path

from companion.transport import lifecycle, spool
from companion.transport.server import Server

HOME = Path.home()


def note(**entry):
    with (HOME / "notes.jsonl").open("a") as file:
        file.write(json.dumps(entry) + "\n")


def journal(request, via):
    fields = {name: getattr(request, name) for name in ("id", "host", "name", "at", "env", "oversized")}
    note(kind="event", via=via, size=len(request.payload), text=request.payload[:200].decode("latin-1"), **fields)


def replay():
    for event in spool.pending():
        journal(event.request, "spool")
        event.discard()


async def on_hook(request, channel):
    order = request.payload[:20]
    if spool.has_pending():
        replay()
    if order == b"raise":
        raise RuntimeError("as ordered")
    journal(request, "socket")
    if order != b"no receipt":
        channel.receipt()
    if order == b"hang":
        await channel.closed.wait()
        note(kind="printed", value=await channel.reply(b"too late"))
    if order in (b"think", b"think forever"):
        async with channel.heartbeats():
            await (asyncio.sleep(2) if order == b"think" else channel.closed.wait())
    if order.startswith((b"echo", b"think")):
        note(kind="printed", value=await channel.reply(request.payload))


async def on_call(request, channel):
    for step in range(request.get("steps", 0)):
        channel.progress({"step": step})
    if request.get("crash"):
        os._exit(1)
    if request.get("hang"):
        await channel.closed.wait()
        note(kind="call closed")
    return {"request": request, "env": dict(os.environ), "cwd": os.getcwd(), "python": sys.executable}


async def serve():
    server = Server(on_hook, on_call, loopback=(HOME / "loopback").exists())
    failures = lifecycle.take_spawn_failures()
    await server.start()
    note(kind="started", pid=os.getpid(), failures=failures)
    while not server.stop_requested.is_set():
        replay()
        await asyncio.sleep(0.05)
    await server.close()
    note(kind="stopped", pid=os.getpid())


note(kind="launched")
while (HOME / "slow").exists():
    time.sleep(0.02)
if (HOME / "broken").exists():
    sys.exit(1)
if claim := lifecycle.claim():
    asyncio.run(serve())
    claim.release()
