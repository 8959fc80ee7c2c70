"""kill -9 at random moments, while three sessions work."""

import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

from tests.faults import harm
from tests.support.models import Reply
from tests.support.user import eventually
from tests.support.zcode import ZCode

NOTES = "SELECT id, session_id, note FROM notes"


def kill_often(advised, times, random):
    """Returns the notes that had been accepted at some kill."""
    accepted = set()
    for _ in range(times):
        victim = eventually(lambda: harm.controller(advised), 90)
        if random.random() < 0.85:  # otherwise, while it starts
            eventually(lambda: harm.is_listening(advised), 90)
        time.sleep(random.uniform(0, 1.2))
        accepted.update(advised.query(NOTES))
        harm.kill(victim)
        harm.skip_the_pause(advised)
    return accepted


@harm.quick_and_long("kills", 5, 200)
def test_nothing_is_lost_or_doubled(advised, kills):
    random, is_over = Random(kills), threading.Event()
    advised.user.configure(maxTokensPerSession=10**7, maxTokensPerDay=10**8)
    advised.model.default = lambda request: Reply(harm.concern_about(request, random), delay=random.uniform(0, 0.3))
    jobs = [harm.Job(ZCode(advised.user).session(), number) for number in range(3)]

    def work(job):
        while not is_over.wait(random.uniform(0, 0.3)):
            job.turn()

    with ThreadPoolExecutor(len(jobs)) as pool:
        working = [pool.submit(work, job) for job in jobs]
        try:
            accepted = kill_often(advised, kills, Random(7))
            eventually(lambda: advised.query(NOTES), 60)
        finally:
            is_over.set()
    for worker in working:
        worker.result()
    advised.user.run("on", "--all")  # by now a controller has been started, by this command if by no hook

    asked, totals = Counter(map(harm.job_in, advised.model.requests)), Counter()
    for job in jobs:
        notes = collect_notes(advised, job)
        assert harm.told(advised, job.session) == job.said
        record = harm.record(advised, job.session)
        assert record["steps"] == sum(text.startswith("pytest") for text in job.said)
        assert record["reviews"] + record["dropped"].get("interrupted", 0) >= asked[job.name]
        assert record["dropped"].keys() <= {"interrupted", "queue_overflow", "duplicate", "stale", "budget"}
        for status, text in notes:
            assert text in job.heard if status == "delivered" else record["dropped"][status]
            totals.update({f"notes {status}": 1, "notes repeated": job.heard.count(text) > 1})
        totals.update(record["dropped"], events=len(job.said), reviews=record["reviews"], requests=asked[job.name])
    assert accepted <= set(advised.query(NOTES))
    assert advised.query("PRAGMA integrity_check") == [("ok",)]
    assert not list(advised.state_dir.glob("damaged-*"))
    print(dict(totals))


def collect_notes(advised, job):
    """Prompt until none waits. Each is its fate and its text."""

    def notes():
        rows = advised.query("SELECT status, note FROM notes WHERE session_id = ?", job.session.id)
        return [(status, json.loads(note)["text"]) for status, note in rows]

    def is_done():
        job.prompt()
        eventually(lambda: len(harm.told(advised, job.session)) >= len(job.said))
        advised.settle(job.session)
        return all(status != "waiting" for status, _ in notes())

    eventually(is_done, 60)
    return notes()
