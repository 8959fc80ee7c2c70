import re
from concurrent.futures import ThreadPoolExecutor
from random import Random

from tests.faults import harm
from tests.support.models import Reply
from tests.support.user import eventually
from tests.support.zcode import ZCode

NAMES = re.compile(r"job\d+x")


@harm.quick_and_long("turns", 1, 10)
def test_fifty_sessions_with_a_slow_model_lose_no_event_and_get_only_their_own_notes(advised, turns):
    random = Random(50)
    advised.model.default = lambda request: Reply(harm.concern_about(request, random), delay=random.uniform(0.2, 0.8))
    harm.serve(advised)
    jobs = [harm.Job(ZCode(advised.user).session(), number) for number in range(50)]

    def work(job):
        for _ in range(turns):
            job.turn()
        # On a busy machine a Stop may have gone through the spool, which starts no review.
        while f"About {job.name}" not in job.heard:
            eventually(lambda: harm.told(advised, job.session) == job.said, 60)
            eventually(lambda: not harm.record(advised, job.session)["reviews_owed"], 120)
            if harm.record(advised, job.session)["reviews"]:
                job.prompt()
            else:
                job.turn()

    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(work, jobs))
    eventually(lambda: not harm.spooled(advised))
    for job in jobs:
        assert harm.told(advised, job.session) == job.said
        assert set(NAMES.findall(job.heard)) == {job.name}
    assert all(len(set(NAMES.findall(request.text))) == 1 for request in advised.model.requests)
