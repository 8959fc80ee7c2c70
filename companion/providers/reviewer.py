"""Getting one verdict out of the reviewer."""

from dataclasses import dataclass

from companion.core.messages import Message
from companion.core.notes import Verdict
from companion.core.settings import Settings
from companion.providers.client import Cause, ModelClient, Tries
from companion.providers.provider import Target


@dataclass(frozen=True)
class Opinion:
    verdict: Verdict | None = None
    reason: str = ""
    cause: Cause | None = None
    message: Message | None = None
    model: str = ""
    used_fallback: bool = False
    rescued: bool = False


async def ask_reviewer(
    client: ModelClient,
    target: Target,
    settings: Settings,
    system: str,
    user: str,
    *,
    allow_fallback: bool,
    tries: Tries,
) -> Opinion:
    raise NotImplementedError
