"""A scripted model behind a real HTTP server on loopback. It speaks all three protocols, whole or streamed.

with ScriptedModel() as model:
    model.script(Reply(status=429), {"severity": "concern", "note": "…", "evidence": "…"}, "plain text")
    user.run("doctor", "--ping", env=model.env("anthropic"))
    assert "…" in model.requests[-1].text
"""

import contextlib
import json
import threading
import uuid
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

PROTOCOLS = ("openai", "responses", "anthropic")
KEY = "scripted" + "-0f3a9c71d2b84e65"
_ENDPOINTS = {"/chat/completions": "openai", "/responses": "responses", "/messages": "anthropic"}


@dataclass
class Call:
    """A tool call. Arguments given as text are sent as they are."""

    name: str
    arguments: dict | str = field(default_factory=dict)
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:12]}")

    @property
    def json(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass
class Reply:
    text: str | dict = ""  # a dict is written as JSON; with an error status, this is the error's message
    calls: Iterable[Call] = ()
    reasoning: str = ""
    cut_off: bool = False
    usage: tuple[int, int] = (100, 10)  # input and output tokens
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    wait: threading.Event | None = None
    stream: bool | None = None  # None: as the request asks
    raw: object = None  # the whole body instead: JSON, bytes, or an iterator of bytes

    def __post_init__(self):
        if isinstance(self.text, dict):
            self.text = json.dumps(self.text, ensure_ascii=False)


@dataclass
class Received:
    path: str
    headers: Message
    body: dict

    @property
    def protocol(self):
        return next((name for end, name in _ENDPOINTS.items() if urlsplit(self.path).path.endswith(end)), None)

    @property
    def model(self):
        return self.body.get("model")

    @property
    def text(self):
        """Everything that the model would read, tool definitions aside."""
        return "\n".join(_texts([self.body.get(part) for part in ("system", "instructions", "messages", "input")]))


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts([item for name, item in value.items() if name not in ("role", "type", "cache_control")])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)


class ScriptedModel:
    """A reply is text, a verdict, a `Call` or a list of them, an HTTP status, a `Reply`, or a function of the request.

    `requests` holds the model calls; `lookups` holds all else, such as requests for the list of `models`.
    """

    def __init__(self, *replies, tls=None):
        self.key = KEY
        self.default = {"severity": "none"}
        self.models = ["reviewer", "spare"]
        self.requests = []
        self.lookups = []
        self.closing = threading.Event()
        self._queue = deque(replies)
        self._tls = tls

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def env(self, protocol="openai", model="reviewer"):
        values = {"BASE_URL": self.url, "API_KEY": self.key, "PROTOCOL": protocol, "MODEL": model}
        return {f"ZCODE_ADVISOR_{name}": value for name, value in values.items()}

    def script(self, *replies):
        self._queue.extend(replies)

    def answer(self, request):
        try:
            reply = self._queue.popleft()
        except IndexError:
            reply = self.default
        self.requests.append(request)
        match reply(request) if callable(reply) else reply:
            case Reply() as whole:
                return whole
            case int(status):
                return Reply("scripted failure", status=status)
            case Call() as call:
                return Reply(calls=[call])
            case list(calls):
                return Reply(calls=calls)
            case text:
                return Reply(text)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(OSError):  # the client gave up
            super().handle()

    def do_GET(self):
        model = self.server.model
        model.lookups.append(Received(self.path, self.headers, {}))
        listing = model.models
        if not isinstance(listing, Reply):
            listing = Reply(raw={"object": "list", "data": [{"id": name} for name in listing]})
        self.send(listing if urlsplit(self.path).path.endswith("/models") else Reply("no such path", status=404))

    def do_POST(self):
        model = self.server.model
        request = Received(self.path, self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if not request.protocol:
            model.lookups.append(request)
            self.send(Reply(raw={"input_tokens": 100}) if "count_tokens" in self.path else Reply(status=404))
            return
        reply = model.answer(request)
        while reply.wait and not reply.wait.wait(0.02) and not model.closing.is_set():
            pass
        if not model.closing.wait(reply.delay):
            self.send(reply, request)

    def send(self, reply, request=None):
        body, kind = reply.raw, "application/json"
        if body is None and reply.status != 200:
            body = {"type": "error", "error": {"type": "api_error", "message": reply.text}}
        elif body is None:
            body, events = _SHAPES[request.protocol](reply, request.model)
            if request.body.get("stream") if reply.stream is None else reply.stream:
                body, kind = map(_event, events), "text/event-stream"
        if isinstance(body, dict | list):
            body = json.dumps(body).encode()
        self.send_response(reply.status)
        for name, value in ({"Content-Type": kind} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if isinstance(body, bytes) else body:
            if self.server.model.closing.is_set():
                break
            self.wfile.write(chunk)


def _event(data):
    if data == "[DONE]":
        return b"data: [DONE]\n\n"
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n".encode()


def _pieces(text):
    """Small enough to split a tag or a JSON key."""
    size = max(5, len(text) // 50)
    return [text[start : start + size] for start in range(0, len(text), size)]


def _chat(reply, model):
    head = {"id": "chatcmpl-1", "model": model, "created": 1}
    finish = "length" if reply.cut_off else "tool_calls" if reply.calls else "stop"
    usage = {"prompt_tokens": reply.usage[0], "completion_tokens": reply.usage[1], "total_tokens": sum(reply.usage)}
    calls = [{"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.json}} for c in reply.calls]
    extras = {"reasoning_content": reply.reasoning, "tool_calls": calls}
    message = {"role": "assistant", "content": reply.text or None} | {k: v for k, v in extras.items() if v}

    deltas = [{"role": "assistant"}]
    deltas += [{"reasoning_content": piece} for piece in _pieces(reply.reasoning)]
    deltas += [{"content": piece} for piece in _pieces(reply.text)]
    for index, call in enumerate(reply.calls):
        deltas.append({"tool_calls": [calls[index] | {"index": index, "function": {"name": call.name}}]})
        deltas += [{"tool_calls": [{"index": index, "function": {"arguments": p}}]} for p in _pieces(call.json)]
    chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks += [{"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}, {"choices": [], "usage": usage}]
    whole = {"object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": finish}]}
    events = [head | {"object": "chat.completion.chunk"} | chunk for chunk in chunks]
    return head | whole | {"usage": usage}, [*events, "[DONE]"]


def _responses(reply, model):
    items, events = [], []

    def add(item, blank, kind, text):
        item = {"id": f"item_{uuid.uuid4().hex[:12]}"} | item
        place = {"output_index": len(items), "item_id": item["id"], "content_index": 0, "summary_index": 0}
        events.append({"type": "response.output_item.added", "item": item | blank} | place)
        events.extend({"type": f"response.{kind}.delta", "delta": piece} | place for piece in _pieces(text))
        events.append({"type": "response.output_item.done", "item": item} | place)
        items.append(item)

    if reply.reasoning:
        item = {"type": "reasoning", "summary": [{"type": "summary_text", "text": reply.reasoning}]}
        add(item | {"encrypted_content": "sealed"}, {"summary": []}, "reasoning_summary_text", reply.reasoning)
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        item = {"type": "message", "role": "assistant", "status": "completed", "content": content}
        add(item, {"content": [], "status": "in_progress"}, "output_text", reply.text)
    for call in reply.calls:
        item = {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.json}
        add(item, {"arguments": ""}, "function_call_arguments", call.json)

    usage = {"input_tokens": reply.usage[0], "output_tokens": reply.usage[1], "total_tokens": sum(reply.usage)}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    head = {"id": f"resp_{uuid.uuid4().hex[:12]}", "object": "response", "model": model, "created_at": 1}
    whole = head | {"status": "incomplete" if reply.cut_off else "completed", "output": items, "usage": usage}
    whole["incomplete_details"] = {"reason": "max_output_tokens"} if reply.cut_off else None
    first = {"type": "response.created", "response": head | {"status": "in_progress", "output": []}}
    events = [first, *events, {"type": f"response.{whole['status']}", "response": whole}]
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]


def _anthropic(reply, model):
    blocks, events = [], []

    def add(block, blank, deltas):
        place = {"index": len(blocks)}
        events.append({"type": "content_block_start", "content_block": block | blank} | place)
        events.extend({"type": "content_block_delta", "delta": delta} | place for delta in deltas)
        events.append({"type": "content_block_stop"} | place)
        blocks.append(block)

    if reply.reasoning:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in _pieces(reply.reasoning)]
        deltas.append({"type": "signature_delta", "signature": "sealed"})
        block = {"type": "thinking", "thinking": reply.reasoning, "signature": "sealed"}
        add(block, {"thinking": "", "signature": ""}, deltas)
    if reply.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(reply.text)]
        add({"type": "text", "text": reply.text}, {"text": ""}, deltas)
    for call in reply.calls:
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _pieces(call.json)]
        add({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}, {"input": {}}, deltas)

    reason = "max_tokens" if reply.cut_off else "tool_use" if reply.calls else "end_turn"
    stop = {"stop_reason": reason, "stop_sequence": None}
    usage = {"input_tokens": reply.usage[0], "output_tokens": reply.usage[1]}
    head = {"id": f"msg_{uuid.uuid4().hex[:12]}", "type": "message", "role": "assistant", "model": model}
    opening = head | dict.fromkeys(stop) | {"content": [], "usage": usage | {"output_tokens": 1}}
    return head | stop | {"content": blocks, "usage": usage}, [
        {"type": "message_start", "message": opening},
        {"type": "ping"},
        *events,
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": reply.usage[1]}},
        {"type": "message_stop"},
    ]


_SHAPES = {"openai": _chat, "responses": _responses, "anthropic": _anthropic}
