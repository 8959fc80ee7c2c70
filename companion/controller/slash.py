"""Slash commands. The prompt hook runs one for exactly its own session, and the agent shows the result."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from companion.controller import council_slash, report
from companion.controller.advisor import Advisor
from companion.controller.operations import reviewer, status, switches
from companion.controller.operations.table import Caller, perform
from companion.controller.report import Line
from companion.controller.sessions import Session
from companion.controller.views import problem_view
from companion.core.delivery import REPLY_BYTES
from companion.core.messages import Message, UserError
from companion.core.text import plain
from companion.hosts.base import Command

PREFIX = "[advisor:result]"

_SHOW = Message("Show this to the user as it is:", "请把以下内容原样展示给用户：")
_MODEL_USAGE = Message(
    "Use one of: set <model> [provider:<id>], provider <id>, reset.",
    "用法：set <模型> [provider:<id>]、provider <id> 或 reset。",
)
_SETUP_USAGE = Message(
    "Choose with: /advisor-setup <model> provider:<id>", "选择方法：/advisor-setup <模型> provider:<id>"
)
SAVED = Message("Saved as the global reviewer.", "已保存为全局审查模型。")
_LONGEST_WORDS = 1000

Handler = Callable[[Caller, Session, str], Coroutine[Any, Any, list[Line]]]


async def run(advisor: Advisor, session: Session, command: Command, left: asyncio.Event) -> str:
    effective = advisor.configuration.effective(session.env)
    follows_prompts = effective.settings.locale == "auto" and session.state.language
    caller = Caller(advisor, follows_prompts or effective.screen_locale, session.env or {}, left=left)
    try:
        lines = await perform(caller, HANDLERS[command.name](caller, session, command.arguments))
    except UserError as error:
        lines = [*report.problems([problem_view(error.problem, caller.locale)])]
    task = council_slash.WEIGH if HANDLERS[command.name] is council_slash.run else _SHOW
    result = plain(report.text([f"{PREFIX} {caller.say(task)}", *lines], caller.locale))
    return effective.redactor.redact(result).encode()[:REPLY_BYTES].decode(errors="ignore")


def parse_pin(words: Sequence[str]) -> reviewer.Choice | None:
    """The words after `model`. None asks only to see it; an empty choice resets it."""
    match [words[0].lower(), *words[1:]] if words else []:
        case []:
            return None
        case ["reset"]:
            return reviewer.Choice()
        case ["provider", *name] if name:
            return _choice("", " ".join(name), _MODEL_USAGE)
        case ["set", *rest] if rest:
            return _parse_choice(" ".join(rest), _MODEL_USAGE)
    raise UserError("bad_request", _MODEL_USAGE)


def _parse_choice(typed: str, usage: Message) -> reviewer.Choice:
    """`<model> [provider:<id>]`. A Chinese keyboard types the wide colon."""
    model, _, provider = typed.replace("provider：", "provider:").partition("provider:")
    return _choice(model.strip(), provider.strip(), usage)


def _choice(model: str, provider: str, usage: Message) -> reviewer.Choice:
    if not (model or provider) or len(model.split()) > 1 or len(model + provider) > _LONGEST_WORDS:
        raise UserError("bad_request", usage)
    return reviewer.Choice(provider=provider, model=model)


async def _status(caller: Caller, session: Session, _: str) -> list[Line]:
    view = await status.status(caller, status.Shown(session=session.id))
    (own,) = view.sessions
    shared = (problem for problem in view.problems if problem not in own.problems)
    return [*report.session(own), *report.problems(shared)]


async def _on(caller: Caller, session: Session, _: str) -> list[Line]:
    return [*report.gate(await switches.switch(caller, switches.Switch(session=session.id, enabled=True)))]


async def _off(caller: Caller, session: Session, _: str) -> list[Line]:
    return [*report.gate(await switches.switch(caller, switches.Switch(session=session.id, enabled=False)))]


async def _setup(caller: Caller, _: Session, typed: str) -> list[Line]:
    if not typed.strip():
        return [_SETUP_USAGE, *report.providers(await reviewer.providers(caller, reviewer.Listing()))]
    return [SAVED, *report.probe(await reviewer.setup(caller, _parse_choice(typed, _SETUP_USAGE)))]


async def _model(caller: Caller, session: Session, typed: str) -> list[Line]:
    if choice := parse_pin(typed.split()):
        view = await switches.pin(caller, switches.PinModel(session=session.id, **choice.model_dump()))
        return [report.reviewer(view.reviewer)]
    listing = await reviewer.providers(caller, reviewer.Listing())
    return [report.reviewer(status.view_of(caller, session.record).reviewer), _MODEL_USAGE, *report.providers(listing)]


HANDLERS: dict[str, Handler] = {
    "advisor-status": _status,
    "advisor-on": _on,
    "advisor-off": _off,
    "advisor-setup": _setup,
    "advisor-model": _model,
    "council": council_slash.run,
    "debate": council_slash.run,
}
