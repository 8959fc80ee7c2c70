"""A hook's event as the controller gets it, from the socket or from the spool."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from companion.system.relay import wire

Frame = tuple[int, bytes]


@dataclass(frozen=True)
class HookRequest:
    id: str
    host: str
    name: str  # the host's event name
    at: float
    env: Mapping[str, str] = field(repr=False)
    payload: bytes = field(repr=False)
    oversized: bool = False  # the input was past the limit, and `payload` is empty


def decode_request(header: Frame, content: Frame) -> HookRequest:
    """Raises `ValueError` unless these are the two frames of an event."""
    if header[0] != wire.HOOK or content[0] not in (wire.PAYLOAD, wire.OVERSIZED):
        raise ValueError("not an event")
    event_id, host, name, *variables = wire.unpack(header[1])
    at = int(event_id.partition("-")[0]) / 1e9
    env = dict(variable.split("=", 1) for variable in variables)
    return HookRequest(event_id, host, name, at, env, content[1], oversized=content[0] == wire.OVERSIZED)
