"""How long the controller stays."""

import asyncio

from companion.controller.operations.table import Arguments, Caller, operation
from companion.controller.views import Done


@operation()
async def stay(caller: Caller, _: Arguments) -> Done:
    """A launcher found this controller running, and relies on it from now on."""
    caller.advisor.is_resident = True
    return Done()


@operation()
async def release(caller: Caller, _: Arguments) -> Done:
    """The command that started this controller has finished. It leaves, unless something else has come to use it."""
    advisor = caller.advisor
    if not (advisor.is_resident or advisor.is_needed or advisor.operations_running > 1):
        asyncio.get_running_loop().call_soon(advisor.stopping.set)
    return Done()
