import base64
import hashlib

import pytest

from companion.core.events import (
    Answer,
    FileChange,
    Gap,
    Prompt,
    SessionStart,
    TodoItem,
    TodoWrite,
    ToolCall,
    ToolRequest,
)
from companion.core.intake import MAX_CHANGES, MAX_TODOS, OUTPUT_LIMIT, admit
from companion.core.redaction import Redactor
from companion.core.sections import CUT_MARK

NOISE = base64.b64encode(hashlib.shake_128(b"noise").digest(2400), b"Qz").decode()
TOKEN = "ghp_" + NOISE[:36]
KEY = "\n".join(
    [
        "-----BEGIN PRIVATE" + " KEY-----",
        *(NOISE[start : start + 64] for start in range(0, len(NOISE), 64)),
        "-----END PRIVATE" + " KEY-----",
    ]
)


def output_of(text, redactor=None):
    return admit(ToolCall(tool="Bash", output=text), redactor or Redactor()).output


def call_with(text, count=1):
    names = ("call_id", "tool", "command", "path", "arguments", "output", "say")
    return ToolCall(
        **dict.fromkeys(names, text),
        changes=(FileChange(path=text, action="edit", before=text, after=text),) * count,
        todos=TodoWrite(items=(TodoItem(id=text, content=text),) * count),
    )


DIRTY = f"\x1b[31m{TOKEN[:9]}\x1b[0m{TOKEN[9:]}\ud800"


@pytest.mark.parametrize(
    "event",
    [
        Prompt(text="").but(text=DIRTY),
        Answer().but(text=DIRTY),
        SessionStart().but(source=DIRTY, model=DIRTY),
        call_with(DIRTY[:-1]),
        ToolRequest(call=call_with(DIRTY[:-1])),
    ],
)
def test_every_field_is_stripped_and_redacted(event):
    stored = admit(event, Redactor()).model_dump_json()
    assert "[REDACTED:token]" in stored
    assert TOKEN[9:] not in stored
    assert "u001b" not in stored


@pytest.mark.parametrize("event", [Gap(), call_with("ls -l\n\t文件"), Prompt(text="x" * 32_000)])
def test_a_clean_event_is_unchanged(event):
    assert admit(event, Redactor()) == event


@pytest.mark.parametrize("size", [OUTPUT_LIMIT + 1, 30_000, 99_999, 10_000_000])
def test_the_cut_mark_counts_what_is_missing(size):
    output = output_of("start" + "字" * (size - 8) + "end")
    head, count, tail = CUT_MARK.split(output)
    assert (head[:5], tail[-3:]) == ("start", "end")
    assert len(head) + int(count) + len(tail) == size
    assert OUTPUT_LIMIT - 10 < len(output) <= OUTPUT_LIMIT


def test_colours_alone_cause_no_cut():
    assert output_of("\x1b[32m.\x1b[0m" * 3000) == "." * 3000


@pytest.mark.parametrize("secret", [TOKEN, KEY, "DB_PASSWORD=" + NOISE[:40]], ids=["token", "key", "assignment"])
@pytest.mark.parametrize("filler", [20_000, 1_000_000])
def test_a_secret_across_a_cut_does_not_leak(secret, filler):
    head, _, tail = CUT_MARK.split(output_of("." * filler))
    for inside in range(10, len(secret), len(secret) // 7):
        across_head = "." * (len(head) - inside) + f" {secret} " + "." * filler
        across_tail = "." * filler + f" {secret} " + "." * (len(tail) - inside)
        for output in (output_of(across_head), output_of(across_tail)):
            assert not any(
                output[start : start + 6] in NOISE for start in range(len(output) - 6) if output[start] != "."
            )


def test_markers_do_not_break_the_limit():
    assert len(output_of("a " * 50_000, Redactor(patterns=["a"]))) <= OUTPUT_LIMIT


def test_the_whole_event_is_bounded():
    call = admit(call_with("word " * 200_000, count=500), Redactor())
    assert (len(call.changes), len(call.todos.items)) == (MAX_CHANGES, MAX_TODOS)
    assert call.arguments.endswith("[… 850 more changes or items cut …]")
    assert len(call.model_dump_json()) < 310_000


def test_small_changes_leave_their_room_to_a_large_one():
    small, large = (FileChange(path="a", action="create", after="x" * size) for size in (10, 30_000))
    call = ToolCall(tool="Edit", changes=(*[small] * 40, large))
    assert admit(call, Redactor()) == call
