import json
import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from companion.providers.stream import BodyReader

OBJECTS = st.lists(st.dictionaries(st.text(max_size=5), st.text() | st.integers(), max_size=3), max_size=4)
unhurried = settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))


def read(body, size):
    reader = BodyReader()
    chunks = [body[start : start + size] for start in range(0, len(body), size)]
    return [value for chunk in [*chunks, b""] for value in reader.feed(chunk)]


@unhurried
@given(OBJECTS, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from([None, 1]), st.booleans(), st.integers(1, 40))
def test_events_come_out_as_they_went_in(values, newline, indent, done, size):
    lines = ["\ufeff: comment", ""]
    for value in values:
        written = json.dumps(value, ensure_ascii=False, indent=indent)
        lines += ["event: x", *(f"data: {line}" for line in written.split("\n")), ""]
    if done:
        lines += ["data: [DONE]", "", 'data: {"late": 1}']
    assert read(newline.join(lines).encode(), size) == values


@unhurried
@given(OBJECTS, st.integers(1, 40))
def test_documents_come_out_as_they_went_in(values, size):
    assert read("\n".join(json.dumps(value, ensure_ascii=False) for value in values).encode(), size) == values


def test_fuzz_the_result_never_depends_on_the_chunks():
    pieces = [
        b"data:",
        b" ",
        b"\n",
        b"\n\n",
        b"\r",
        b"{",
        b"}",
        b'{"a":1}',
        b"[",
        b"]",
        b'"',
        b"[DONE]",
        b"\xe4",
        b"\0",
    ]
    chance = random.Random(1)
    for _ in range(5000):
        body = b"".join(chance.choices(pieces, k=chance.randrange(20)))
        assert read(body, chance.randint(1, 5)) == read(body, 1000), body


@pytest.mark.timeout(60)
@pytest.mark.parametrize("unit", [b"x", b"\n", b"data: {\n", b"data: {\n\n", b"[", b"{}x", b" "])
def test_long_input_takes_linear_time(unit):
    assert len(read(unit * (1_000_000 // len(unit)), 64)) <= 1
