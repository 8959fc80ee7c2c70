"""Start at login, and uninstalling, for the settings window and the command line."""

import asyncio
import atexit

from companion.controller import removal, startup
from companion.controller.operations.lookup import ForSession
from companion.controller.operations.switches import forget
from companion.controller.operations.table import Arguments, Caller, operation
from companion.controller.views import Done, ProblemView, View, problem_views

_FAREWELL_SECONDS = 1  # for the answer to reach the window


class Wanted(Arguments):
    enabled: bool


class Uninstall(Arguments):
    delete_history: bool = False


class AutostartView(View):
    enabled: bool
    state: startup.State
    place: str
    message: str
    problems: list[ProblemView]


class Uninstalled(Done):
    problems: list[ProblemView]  # what could not be removed; `messages` says so too


@operation("panel", reads_only=True)
async def autostart(caller: Caller, _: Arguments) -> AutostartView:
    state, place = await asyncio.to_thread(startup.autostart_state)
    return AutostartView(
        enabled=state in ("on", "outdated"),
        state=state,
        place=place,
        message=caller.say(startup.STATES[state], place=place),
        problems=problem_views(startup.login_problems(), caller.locale),
    )


@operation("panel")
async def set_autostart(caller: Caller, arguments: Wanted) -> AutostartView:
    await asyncio.to_thread(startup.set_autostart, arguments.enabled)
    return await autostart(caller, Arguments())


@operation("panel")
async def uninstall_all(caller: Caller, arguments: Uninstall) -> Uninstalled:
    """The controller leaves once it has answered."""
    advisor = caller.advisor
    outcome = await asyncio.to_thread(removal.remove_entries)
    asyncio.get_running_loop().call_later(_FAREWELL_SECONDS, advisor.stopping.set)
    if arguments.delete_history:
        atexit.register(removal.delete_history, advisor.state_dir)  # the files, once they are closed
        await forget(caller, ForSession())
    history = removal.DELETED if arguments.delete_history else removal.KEPT.format(path=advisor.state_dir)
    said = [*(problem.message for problem in outcome.problems), *outcome.messages, history]
    return Uninstalled(messages=list(map(caller.say, said)), problems=problem_views(outcome.problems, caller.locale))
