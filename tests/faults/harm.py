"""Ways to reach and harm the test's own controller, and to see what came of it."""

import contextlib
import json
import re
import subprocess

import psutil
import pytest

from tests.support.user import eventually

SOAK = pytest.mark.opt_in("soak")
_OWN_FAILURE = re.compile(r"FAILED tests/test_(job\d+x)_\d+\.py::test_it")


def quick_and_long(name, quick, long):
    return pytest.mark.parametrize(name, [quick, pytest.param(long, marks=[SOAK, pytest.mark.timeout(3600)])])


def controller(advised):
    """The process that holds the lock, or None. Only one with the test's home is ever returned."""
    with contextlib.suppress(OSError, ValueError, psutil.Error):
        process = psutil.Process(json.loads((advised.state_dir / "run/owner").read_bytes())["pid"])
        return process if process.environ().get("HOME") == str(advised.user.home) else None
    return None


def is_listening(advised):
    return controller(advised) and (advised.state_dir / "run/address").exists()


def serve(advised, command=None, env=None):
    """A controller that is ready, however busy the machine is."""
    user = advised.user
    process = subprocess.Popen(
        [*(command or user.command), "serve"], env=user.env | (env or {}), cwd=user.project, stdout=subprocess.PIPE
    )
    with process.stdout:
        assert process.stdout.readline()
    return process


def kill(process):
    process.kill()
    with contextlib.suppress(psutil.NoSuchProcess):
        eventually(lambda: process.status() == psutil.STATUS_ZOMBIE)


def skip_the_pause(advised):
    """Hooks wait ever longer before they repeat a start that failed."""
    for attempt in advised.state_dir.glob("run/starts/*"):
        attempt.unlink(missing_ok=True)


def spooled(advised):
    return sorted(advised.state_dir.glob("run/spool/*"))


def told(advised, session):
    """The journal, as one string an event."""
    return [event.get("command") or event.get("text") or event["type"] for event in advised.journal(session)]


def record(advised, session):
    ((stored,),) = advised.query("SELECT record FROM sessions WHERE id = ?", session.id)
    return json.loads(stored)


class Job:
    """A session whose every event bears its name, with all that it has said and heard."""

    def __init__(self, session, number):
        self.session, self.name = session, f"job{number}x"
        self.said, self.heard = [], ""

    def prompt(self):
        self._say(self.session.prompt, f"Please repair part {len(self.said)} of {self.name}")

    def turn(self):
        self.prompt()
        file = f"tests/test_{self.name}_{len(self.said)}.py"
        self._say(self.session.bash, f"pytest {file}", f"FAILED {file}::test_it\n1 failed in 0.1s", exit_code=1)
        self._say(self.session.stop, f"Part {len(self.said)} of {self.name} still fails.")

    def _say(self, hook, text, *more, **options):
        self.said.append(text)
        self.heard += hook(text, *more, **options).context


def job_in(request):
    return _OWN_FAILURE.search(request.text)[1]


def concern_about(request, random):
    """A note about the latest failure, unlike any before it."""
    *_, failure = _OWN_FAILURE.finditer(request.text)
    words = " ".join(f"w{random.getrandbits(24):x}" for _ in range(8))
    return {"severity": "concern", "note": f"About {failure[1]}: {words}.", "evidence": failure[0]}
