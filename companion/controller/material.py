"""Fetching what a model is shown of a session: the journal, the host's history and the project's guidance."""

import asyncio
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from companion.controller.configuration import Effective
from companion.controller.sessions import Session
from companion.core import material
from companion.core.checkpoints import Trigger
from companion.core.events import Entry
from companion.core.intake import admit, clean
from companion.core.messages import Message, UserError
from companion.core.packet import Material
from companion.core.redaction import Redactor
from companion.hosts.registry import HOSTS
from companion.store.store import Store

GUIDANCE_FILES = ("WATCHDOG.md", "AGENTS.md", "CLAUDE.md")
_GUIDANCE_BYTES = 64 * 1024
_GUIDANCE_CHARS = 16_000


async def fetch(
    store: Store, session: Session, effective: Effective, trigger: Trigger
) -> tuple[Material, Message | None]:
    """The material as of now, and why the host's history could not be read, if it could not."""
    state, journalled = session.state, store.journal.recent(session.id, material.JOURNAL_WINDOW)
    entries = await asyncio.to_thread(list, journalled)
    if session.guidance is None:
        session.guidance = await asyncio.to_thread(read_guidance, session.record.cwd, effective.redactor)
    problem = None
    try:
        entries = await asyncio.to_thread(_completed, entries, session, effective)
    except UserError as error:
        problem = error.problem.message
    prompts = material.prompts_of(entries)
    return material.gather(state, entries, prompts, session.guidance, trigger, effective.settings), problem


def _completed(entries: Sequence[Entry], session: Session, effective: Effective) -> list[Entry]:
    if not (limit := effective.settings.backfill_limit_bytes):
        return list(entries)
    history = HOSTS[session.record.host].history(session.origin, limit)
    # A journal that fills the window has no room for older events, and skips some of its own.
    may_add = not session.record.sealed and len(entries) < material.JOURNAL_WINDOW
    return material.complete(entries, history, partial(admit, redactor=effective.redactor), may_add=may_add)


def read_guidance(cwd: str, redactor: Redactor) -> dict[str, str]:
    """The nearest file of each name, from the working folder up to the repository's root."""
    if not cwd:
        return {}
    folders = [Path(cwd), *Path(cwd).parents]
    depth = next((n for n, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    found: dict[str, str] = {}
    for name in GUIDANCE_FILES:
        texts = (_read_inside(folder / name, folders[depth]) for folder in folders[: depth + 1])
        text = clean(next(filter(None, texts), ""), _GUIDANCE_CHARS, redactor)
        if text and text not in found.values():  # one is often a link to another
            found[name] = text
    return found


def _read_inside(file: Path, root: Path) -> str:
    """A cloned project could link its guidance to any of the user's files."""
    try:
        real = file.resolve()
        if not (real.is_file() and real.suffix == ".md" and real.is_relative_to(root.resolve())):
            return ""
        with real.open(encoding="utf-8-sig", errors="replace") as opened:
            return opened.read(_GUIDANCE_BYTES).strip()
    except (OSError, RuntimeError):
        return ""
