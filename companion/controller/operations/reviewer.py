"""Choosing the reviewer, and finding out whether it works."""

import time
from typing import Annotated

from pydantic import Field

from companion.controller.configuration import Effective
from companion.controller.health import NO_REVIEWER, cautions
from companion.controller.operations.table import Arguments, Caller, operation
from companion.controller.remedies import explain
from companion.controller.sample import sample_packet
from companion.controller.views import (
    ProbeView,
    ProvidersView,
    ProviderView,
    TryView,
    View,
    problem_views,
    reviewer_view,
)
from companion.core.messages import Message, Problem, UserError
from companion.providers.choice import ENVIRONMENT_ID, choose, environment_provider
from companion.providers.client import ModelError
from companion.providers.provider import Provider, Target
from companion.providers.reviewer import Opinion
from companion.store.sessions import Pin

_SAME_MODEL = Message(
    "{model} is also the agent's own model, and shares its blind spots.",
    "{model} 也是智能体自己使用的模型，两者的盲点相同。",
)
_SAME_MODEL_REMEDY = Message("Another model makes a better second opinion.", "换一个模型能得到更有价值的第二意见。")
_ENVIRONMENT_WINS = Problem(
    "environment_wins",
    Message(
        "A ZCODE_ADVISOR_ variable is set, and wins over this choice.",
        "已设置 ZCODE_ADVISOR_ 环境变量，它优先于此处的选择。",
    ),
    Message("`zcode-advisor doctor` shows each setting's source.", "`zcode-advisor doctor` 会显示每项设置的来源。"),
)
_RECENT_SESSIONS = 20


class Listing(Arguments):
    all: bool = False


class Choice(Arguments):
    """Both empty: the reviewer in effect."""

    provider: str = ""
    model: str = ""


class Probe(Choice):
    tries: Annotated[int, Field(ge=1, le=50)] = 1


class ModelsView(View):
    models: list[str]


@operation("panel", reads_only=True)
async def providers(caller: Caller, arguments: Listing) -> ProvidersView:
    effective = caller.effective()
    usable, problems = list(effective.catalogue.usable), list(effective.catalogue.problems)
    try:
        usable[:0] = filter(None, [environment_provider(effective.env, effective.settings.api_key_env)])
    except UserError as error:
        problems.append(error.problem)
    excluded = [
        ProviderView(id=one.id, name=one.name, usable=False, reason=caller.say(one.reason))
        for one in effective.catalogue.excluded
        if arguments.all
    ]
    return ProvidersView(
        providers=[*map(_provider_view, usable), *excluded], problems=problem_views(problems, caller.locale)
    )


@operation("panel")
async def models(caller: Caller, arguments: Choice) -> ModelsView:
    """The list as the provider gives it now."""
    # Any model will do: a provider that lists none can still be asked.
    target = chosen(caller.effective(), arguments.but(model=arguments.model or "any"))
    try:
        return ModelsView(models=await caller.advisor.client.list_models(target.provider))
    except ModelError as error:
        raise UserError(error.reason, error.message, explain(error.reason)[1]) from error


@operation("panel")
async def probe(caller: Caller, arguments: Probe) -> ProbeView:
    effective = caller.effective()
    return await _probe(caller, chosen(effective, arguments), effective, arguments.tries)


@operation()
async def setup(caller: Caller, arguments: Choice) -> ProbeView:
    """Save the global reviewer, then probe it."""
    effective = caller.effective()
    provider = arguments.provider or effective.settings.zcode_provider
    if provider not in ("", ENVIRONMENT_ID) or not environment_provider(effective.env, effective.settings.api_key_env):
        wanted = choose(effective.catalogue, {}, (), provider or "auto", arguments.model)
        assert wanted is not None  # a provider is named
    else:
        wanted = chosen(effective, arguments)
    # A model alone would mean "any provider" to a host that lacks this shell's variables.
    caller.advisor.configuration.save({"zcodeProvider": wanted.provider.id, "model": wanted.model})
    effective = caller.effective()
    view = await _probe(caller, wanted, effective, 1)
    overruled = [] if effective.target() == wanted else [_ENVIRONMENT_WINS]
    return view.but(problems=[*problem_views(overruled, caller.locale), *view.problems])


def chosen(effective: Effective, choice: Choice) -> Target:
    pin = Pin(provider=choice.provider, model=choice.model) if choice.provider or choice.model else None
    if target := effective.target(pin):
        return target
    raise UserError(NO_REVIEWER.code, NO_REVIEWER.message, NO_REVIEWER.remedy)


async def _probe(caller: Caller, target: Target, effective: Effective, count: int) -> ProbeView:
    """A real review of the sample, so that a model which fails on real input fails here too."""
    packet, tries = sample_packet(effective), []
    for number in range(1, count + 1):
        started = time.monotonic()
        opinion = await caller.advisor.reviews.ask(target, effective, packet, None, is_probe=True)
        seconds, message = round(time.monotonic() - started, 3), failure(caller, opinion)
        tries.append(TryView(ok=opinion.verdict is not None, seconds=seconds, reason=opinion.reason, message=message))
        caller.progress({"number": number, "of": count, **tries[-1].model_dump()})
        if caller.left.is_set():
            break
    failures = [Problem(one.reason, *explain(one.reason)) for one in tries if not one.ok]
    problems = [*failures, *cautions(target, effective), *_same_model(caller, target)]
    return ProbeView(reviewer=reviewer_view(target), tries=tries, problems=problem_views(problems, caller.locale))


def failure(caller: Caller, opinion: Opinion) -> str:
    return "" if opinion.verdict else caller.say(opinion.message or explain(opinion.reason)[0])


def _same_model(caller: Caller, target: Target) -> list[Problem]:
    recent = caller.advisor.store.sessions.latest(_RECENT_SESSIONS)
    own = {record.agent_model.rpartition("/")[2].lower() for record in recent}
    if target.model.rpartition("/")[2].lower() not in own:
        return []
    return [Problem("same_model", _SAME_MODEL.format(model=target.model), _SAME_MODEL_REMEDY)]


def _provider_view(provider: Provider) -> ProviderView:
    return ProviderView(
        id=provider.id,
        name=provider.name,
        usable=True,
        protocol=provider.protocol,
        host=provider.host,
        models=list(provider.models),
    )
