"""A provider that never finishes, while the host waits at Stop."""

import itertools
import threading
import time

import pytest

from tests.faults import harm
from tests.support.advised import CONCERN
from tests.support.models import Reply

PIECE = b'data: {"choices": [{"delta": {"content": "more "}}]}\n\n'


def drip():
    while True:
        time.sleep(0.05)
        yield PIECE


FAULTS = {
    "hangs": lambda _: Reply(wait=threading.Event()),
    "drips": lambda _: Reply(raw=drip()),
    "floods": lambda _: Reply(raw=itertools.repeat(PIECE * 1000)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_stop_ends_at_the_deadline_and_the_next_review_works(advised, fault):
    advised.user.configure(reviewMode="sync", reviewTimeoutMs=2000)
    harm.serve(advised)
    session = advised.session()
    advised.model.default = FAULTS[fault]
    stop = advised.failing_turn(session)
    assert not stop.continued
    assert 1 < stop.seconds < 10
    advised.settle(session)
    assert harm.record(advised, session)["dropped"] in ({"llm_timeout": 1}, {"llm_error": 1})

    advised.user.configure(reviewTimeoutMs=60_000)
    advised.model.default = CONCERN
    session.prompt("Go on")
    assert advised.failing_turn(session).continued
