"""Importing the JavaScript zcode-advisor's history."""

import asyncio
from pathlib import Path

from companion.controller import old_history
from companion.controller.operations.table import Arguments, Caller, operation
from companion.controller.views import Done
from companion.core.messages import Message
from companion.core.redaction import Redactor
from companion.hosts.fields import text
from companion.system.files import read_json_object

_FLAG = "old_history_imported"

_IMPORTED = Message(
    "Notes imported from the old history: {count}. {path} is left as it was.",
    "已从旧历史记录导入 {count} 条建议。{path} 保持原样。",
)
_SKIPPED = Message("Lines left out as damaged or too old: {count}.", "因损坏或过旧而略过的行：{count}。")


class OldFile(Arguments):
    path: str


@operation()
async def import_history(caller: Caller, arguments: OldFile) -> Done:
    """Once: the flag is stored with the notes, and outlasts `forget`."""
    advisor, redactor = caller.advisor, caller.effective().redactor
    # This also refuses a broken settings file, whose `redactPatterns` would be missed.
    old_key = Redactor([text(read_json_object(advisor.configuration.path).get("apiKey"))])
    history = await asyncio.to_thread(
        old_history.read, Path(arguments.path), lambda words: redactor.redact(old_key.redact(words))
    )
    store = advisor.store
    if store.ledger.flag(_FLAG):
        return Done()
    with store.database.transaction():
        for old in history.notes:
            store.notes.add(old.session, old.note, old.at, old.status, is_read=True)
        store.ledger.set_flag(_FLAG, True)
    advisor.changed()
    skipped = [caller.say(_SKIPPED, count=history.skipped)] if history.skipped else []
    return Done(messages=[caller.say(_IMPORTED, count=len(history.notes), path=arguments.path), *skipped])
