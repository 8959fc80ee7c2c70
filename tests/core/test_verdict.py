import json
import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from companion.core.text import plain
from companion.core.verdict import parse_verdict, split_thinking

NIT = '{"severity": "nit", "note": "first"}'
BLOCKER = '{"severity": "blocker", "note": "second", "evidence": "rm -rf"}'


def parse(text, prose=True, limit=768, **options):
    verdict = parse_verdict(text, prose_fallback=prose, max_note_chars=limit, **options)
    return verdict and (verdict.severity, verdict.note)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (NIT, ("nit", "first")),
        (f"Here it is:\r\n```json\r\n{NIT}\r\n```\r\nThanks {{", ("nit", "first")),
        (f"{NIT} On reflection: {BLOCKER}", ("blocker", "second")),
        (f'{NIT} {{"severity": "fatal", "note": "x"}} {{"severity": "concern", "no', ("nit", "first")),
        (f'{{"verdict": [{NIT}]}}', ("nit", "first")),
        ('{"why": {"a": 1}, "Severity": " Concern", "Note": "a\nb}", "evidence": null}', ("concern", "a\nb}")),
        ('{"severity": "nit", "note": "outer", "seen": {"severity": "none"}}', ("nit", "outer")),
        (json.dumps({"severity": "nit", "note": "quoted", "evidence": '{"severity": "none"}'}), ("nit", "quoted")),
        ('{"severity": "none", "note": "Looks fine."}', ("none", "")),
        ('{"severity": "nit", "note": "\\u001b[31mred\\ud800"}', ("nit", "red")),
        ('{"severity": "nit", "note": "<think> is never stripped"}', ("nit", "<think> is never stripped")),
        (f"{NIT}<think>{BLOCKER}</think>", ("nit", "first")),
        (f"<think>{BLOCKER}</think>", ("blocker", "second")),
        (f"<think>{BLOCKER}</think>None.", ("none", "")),
        ("<think>Only thoughts.</think>", None),
        ("<think>Only thoughts, cut", None),
        ('{"severity": "none|nit|concern|blocker", "note": "…"}', None),
        ('{"severity": "blocker", "note": " "}', None),
        ('My answer: {"severity": "concern", "note": "cut', None),
        ("{'severity': 'nit', 'note': 'python'}", None),
        ("So: {severity: nit, note: bare}", None),
        ('```\n{"note": "x"}\n```', None),
        (" \n", None),
        ("...", None),
    ],
)
def test_frames(text, expected):
    assert parse(text) == expected


@pytest.mark.parametrize(
    ("prose", "note"),
    [
        ("**Careful:** `a * b * c` is *wrong*.", "Careful: a * b * c is wrong."),
        ("请**务必**检查 `__init__`", "请务必检查 __init__"),
        ("```text\nThe loop\nnever ends.\n```", "The loop never ends."),
        ("f(*args, **kwargs), 2**3 + 4**5, src/**/*.py and a lone `", None),
        ("[main.py] returns {} for snake_case_names", None),
    ],
)
def test_prose_becomes_a_nit_with_only_paired_markdown_removed(prose, note):
    assert parse(prose) == ("nit", note or prose)
    assert parse(prose, prose=False) is None


def test_reasoning_gives_only_frames_and_only_without_an_answer():
    assert parse("", reasoning=NIT) == ("nit", "first")
    assert parse("", reasoning="The loop never ends.") is None
    assert parse("{broken", reasoning=NIT) is None


def test_a_note_is_cut_by_code_point():
    assert parse(json.dumps({"severity": "nit", "note": "😀" * 20}), limit=16) == ("nit", "😀" * 15 + "…")


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("<think>a</think>b<THINKING>c</THINKING>", ("b", "a\nc")),
        ("a\n</think>\nb", ("b", "a")),
        ('<think>5" long</think>b', ("b", '5" long')),
        ("Strip `<think>` first.", ("Strip `<think>` first.", "")),
    ],
)
def test_thinking(text, parts):
    assert split_thinking(text) == parts


NOISE = st.text(st.characters(exclude_characters="<"))


@settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(NOISE, NOISE, st.sampled_from(["nit", "concern", "blocker"]), st.text(max_size=100), st.booleans())
def test_a_frame_is_found_in_any_noise(before, after, severity, words, ascii_only):
    note = f"Note {words}"
    frame = json.dumps({"severity": severity, "note": note}, ensure_ascii=ascii_only)
    assert parse(f"{before}{NIT}\n{frame}{after}") == (severity, plain(note).strip())


def test_fuzz_a_note_is_always_short_and_plain():
    pieces = [*'{}[]":,\\`* \n\x1b\ud800好', "<think>", "</think>", "```", '"severity"', '"nit"', '"note"', NIT, "word"]
    chance = random.Random(1)
    for _ in range(10_000):
        text = "".join(chance.choices(pieces, k=chance.randrange(25)))
        severity, note = parse(text, limit=16) or ("none", "")
        assert note == plain(note), text
        assert 0 < len(note) <= 16 or severity == "none", text


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "unit",
    ["{", '{"', '{"a":', '{"severity":', '{"a":[1,', '\\"', "<think>", "</think>", "`", "*a ", "```\n", "{ ", " "],
)
def test_long_input_takes_linear_time(unit):
    assert parse("x" + unit * (1_000_000 // len(unit)) + f"</think>\n</think>{NIT}") == ("nit", "first")
    assert len((parse("x" + unit * (1_000_000 // len(unit))) or ("", ""))[1]) <= 768
