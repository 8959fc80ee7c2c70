"""The bundled sample: a made-up session with mistakes in it, for a first look and for probing a model."""

from companion.controller.configuration import Effective
from companion.core.events import History
from companion.core.packet import Packet, build_packet
from companion.core.replay import replay
from companion.system import paths


def sample() -> History:
    return History.model_validate_json((paths.bundled("assets") / "sample.json").read_bytes())


def sample_packet(effective: Effective) -> Packet:
    *_, last = replay(sample().events, effective.settings, effective.redactor)
    return build_packet(last.material(), effective.settings)
