"""Getting one verdict out of the reviewer, or the reason why there is none."""

from dataclasses import dataclass, replace
from functools import partial

from companion.core.messages import Message
from companion.core.notes import Verdict
from companion.core.settings import Settings
from companion.core.verdict import parse_verdict
from companion.providers.client import Cause, ModelClient, ModelError, Tries
from companion.providers.conversation import Completion, Request, UserText
from companion.providers.provider import Target

MIN_SECOND_TRY_TOKENS = 4096

# Faults of one model. After any other failure, a second model at the same provider would fare no better.
_WORTH_A_FALLBACK = ("llm_empty_response", "unparsed", "llm_http_404")

_OUT_OF_ROOM = Message(
    "{model} used up its output tokens before giving a verdict. Raise `maxTokens`, or pick a model that thinks less.",
    "{model} 在给出结论前就用完了输出 token。请调高 `maxTokens`，或换一个思考较少的模型。",
)
_EMPTY = Message("{model} returned an empty reply.", "{model} 返回了空回复。")
_UNPARSED = Message("The reply of {model} held no valid verdict.", "{model} 的回复中没有有效的结论。")


@dataclass(frozen=True)
class Opinion:
    verdict: Verdict | None = None
    reason: str = ""  # why the review is dropped
    cause: Cause | None = None
    message: Message | None = None  # what went wrong; with a verdict from the fallback, why that was needed
    model: str = ""
    used_fallback: bool = False
    rescued: bool = False  # the verdict was made of prose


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
    """A model's failure is an opinion without a verdict. Only what `tries.before_call` raises gets out."""
    request = Request(
        system=system, messages=(UserText(text=user),), max_tokens=settings.max_tokens, temperature=settings.temperature
    )
    first = await _ask(client, target, request, settings, tries)
    spare = settings.fallback_model.strip()
    if not (allow_fallback and spare not in ("", target.model) and first.reason in _WORTH_A_FALLBACK and tries.allow()):
        return first
    second = await _ask(client, Target(target.provider, spare), request, settings, tries)
    return replace(second, used_fallback=True, message=second.message or first.message)


async def _ask(client: ModelClient, target: Target, request: Request, settings: Settings, tries: Tries) -> Opinion:
    opinion = None
    roomier = max(2 * request.max_tokens, MIN_SECOND_TRY_TOKENS)
    for room in sorted({target.room(request.max_tokens), target.room(roomier)}):
        try:
            completion = await client.complete(target, request.but(max_tokens=room), tries)
        except ModelError as error:
            if opinion and error.cause is None:  # more room was refused, so the lack of it is the fault to report
                break
            return Opinion(reason=error.reason, cause=error.cause, message=error.message, model=target.model)
        opinion = _read(completion, settings, target.model)
        if opinion.verdict or not completion.cut_off or not tries.allow():
            break
    assert opinion
    return opinion


def _read(completion: Completion, settings: Settings, model: str) -> Opinion:
    """Of a reply that was cut off only a whole frame counts: its prose and its reasoning are drafts."""
    finished = not completion.cut_off
    parse = partial(parse_verdict, completion.text, max_note_chars=settings.max_note_chars)
    if verdict := parse(prose_fallback=False, reasoning=completion.reasoning if finished else ""):
        return Opinion(verdict, model=model)
    if finished and settings.prose_fallback and (verdict := parse(prose_fallback=True)):
        return Opinion(verdict, model=model, rescued=True)
    reason, message = ("unparsed", _UNPARSED) if completion.text else ("llm_empty_response", _EMPTY)
    return Opinion(reason=reason, message=(message if finished else _OUT_OF_ROOM).format(model=model), model=model)
