"""Serving the panel API from the table of operations."""

import contextlib
from collections.abc import AsyncIterator

from companion.controller.advisor import Advisor


@contextlib.asynccontextmanager
async def serving(advisor: Advisor) -> AsyncIterator[None]:
    yield
