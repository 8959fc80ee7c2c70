"""Turning the advisor on and off, pinning a model, and erasing."""

import asyncio

from companion.controller import logs
from companion.controller.advisor import Advisor
from companion.controller.operations.lookup import ForSession, find_session
from companion.controller.operations.status import view_of
from companion.controller.operations.table import Arguments, Caller, operation
from companion.controller.sessions import Session
from companion.controller.views import Done, SessionView
from companion.core import queue
from companion.core.messages import Message, UserError
from companion.core.state import Effects
from companion.store.sessions import Pin
from companion.transport import spool

_PAUSED = Message(
    "Paused everywhere: nothing is recorded, checked or sent until `zcode-advisor on --all`.",
    "已全部暂停：在运行 `zcode-advisor on --all` 之前，不会记录、检查或发送任何内容。",
)
_RESUMED = Message("No longer paused. Each session has its own switch again.", "已取消暂停，各会话恢复各自的开关状态。")
_FORGOTTEN = Message("Erased all that was stored about {id}.", "已清除有关 {id} 的全部记录。")
_ALL_FORGOTTEN = Message(
    "Erased all sessions, notes and logs. Settings are kept.", "已清除所有会话、建议和日志。设置保留不变。"
)
_NO_PROVIDER = Message("There is no provider to run {model} on.", "没有可运行 {model} 的供应商。")
_ENVIRONMENT_WINS = Message(
    "ZCODE_ADVISOR_BASE_URL is set for this session, and wins over the provider {provider}.",
    "本会话设置了 ZCODE_ADVISOR_BASE_URL，它优先于供应商 {provider}。",
)


class Switch(ForSession):
    enabled: bool


class Pause(Arguments):
    paused: bool


class PinModel(ForSession):
    """Both empty: back to the global reviewer."""

    provider: str = ""
    model: str = ""


@operation(reads_only=True)
async def session(caller: Caller, arguments: ForSession) -> SessionView:
    return view_of(caller, find_session(caller, arguments.session).record)


@operation("panel")
async def switch(caller: Caller, arguments: Switch) -> SessionView:
    found = find_session(caller, arguments.session)
    if not arguments.enabled:
        found.record = found.record.but(enabled=False)  # at once, even if the disk then refuses
    caller.advisor.sessions.commit(found, found.record.but(enabled=arguments.enabled))
    if not arguments.enabled:
        _silence(caller.advisor, found)
    return view_of(caller, found.record)


@operation("panel")
async def pause(caller: Caller, arguments: Pause) -> Done:
    sessions = caller.advisor.sessions
    sessions.set_paused(arguments.paused)
    for loaded in list(sessions.loaded.values()) if arguments.paused else ():
        _silence(caller.advisor, loaded)
    return Done(messages=[caller.say(_PAUSED if arguments.paused else _RESUMED)])


@operation("panel")
async def pin(caller: Caller, arguments: PinModel) -> SessionView:
    found, wanted = find_session(caller, arguments.session), None
    if arguments.provider or arguments.model:
        provider = arguments.provider or (found.record.pin.provider if found.record.pin else "")
        wanted = Pin(provider=provider, model=arguments.model)
        target = caller.effective(found).target(wanted)
        if target is None:
            raise UserError("no_reviewer", _NO_PROVIDER.format(model=arguments.model))
        if target.provider.key_variable and arguments.provider not in ("", target.provider.id):
            raise UserError("environment_wins", _ENVIRONMENT_WINS.format(provider=arguments.provider))
    caller.advisor.sessions.commit(found, found.record.but(pin=wanted))
    return view_of(caller, found.record)


@operation()
async def forget(caller: Caller, arguments: ForSession) -> Done:
    """With no session, everything."""
    advisor, wanted = caller.advisor, arguments.session
    if wanted and not advisor.store.notes.latest(1, wanted):
        find_session(caller, wanted)
    for _ in advisor.store.erase_journal(wanted):
        await asyncio.sleep(0)  # hooks go first
    for loaded in list(advisor.sessions.loaded.values()):
        if wanted in (None, loaded.id):
            advisor.reviews.abandon(loaded)
            del advisor.sessions.loaded[loaded.id]
    advisor.store.forget(wanted)
    if wanted is None:
        spool.clear()
        logs.erase(advisor.state_dir)
    advisor.changed()
    return Done(messages=[caller.say(_FORGOTTEN, id=wanted) if wanted else caller.say(_ALL_FORGOTTEN)])


def _silence(advisor: Advisor, silenced: Session) -> None:
    """Off wins over a review in flight, and over notes that were still waiting."""
    advisor.reviews.abandon(silenced)
    effects = Effects()
    state = queue.drop(silenced.state, list(silenced.state.waiting), "interrupted", effects)
    advisor.sessions.commit(silenced, state=state.but(notices=()), effects=effects)
