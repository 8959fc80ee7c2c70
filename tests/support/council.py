"""Four scripted members and a chair, at the provider of an `Advised` user."""

import subprocess
import threading
from collections import defaultdict, deque

from companion.transport import client
from tests.support.models import Reply
from tests.support.user import eventually

MEMBERS = ("ash", "birch", "cedar", "dogwood")
BRIEF = "Decision: keep the queue in SQLite, or move it to Redis?"
HEADINGS = [
    "Participant findings",
    "Agreements",
    "Disagreements",
    "Risks",
    "Falsification tests",
    "Unresolved questions",
]
DISSENT = "Member C alone would move to Redis."


def report(**bodies):
    """A valid report. A section is named by its first word: `report(risks="…")`."""
    bodies = {"disagreements": DISSENT} | bodies
    sections = (f"### {name}\n{bodies.get(name.split()[0].lower(), 'Nothing to add.')}" for name in HEADINGS)
    return "\n\n".join(["## Council Report", *sections])


def opinion(member, number):
    """What a member says in its nth reply. It does not hold the model's name."""
    return f'Opinion {MEMBERS.index(member) + 1}.{number}: "SQLite" <b>够用</b>\n\n  if n < 3 & m > 2 😀'


class Cast:
    """Each model plays its own script, and then gives an opinion or, as the chair, a report."""

    def __init__(self, model):
        self.model = model
        self._scripts = defaultdict(deque)
        model.default = self._play

    def script(self, name, *replies):
        self._scripts[name].extend(replies)

    def hold(self, *names, reply="Held back, and then said."):
        """Their next replies wait for the event."""
        release = threading.Event()
        for name in names:
            self.script(name, Reply(reply, wait=release))
        return release

    def to(self, *names):
        return [request for request in self.model.requests if request.model in (names or MEMBERS)]

    def wait_for(self, count):
        eventually(lambda: len(self.model.requests) >= count)

    def _play(self, request):
        if script := self._scripts[request.model]:
            reply = script.popleft()
            return reply(request) if callable(reply) else reply
        if "You chair a council" in request.text:
            return report()
        if request.model in MEMBERS:
            return opinion(request.model, len(self.to(request.model)))
        return "SQLite will do." if "member of a council" in request.text else {"severity": "none"}


class Council(Cast):
    def __init__(self, advised):
        super().__init__(advised.model)
        self.advised, self.user = advised, advised.user
        self.configure()

    def configure(self, **settings):
        self.user.configure(council={"members": [{"provider": "acme", "model": name} for name in MEMBERS]} | settings)

    def run(self, *options, brief=BRIEF, **how):
        return self.user.run("council", *options, stdin=brief, **how)

    def outcome(self, *options, **how):
        return self.user.json("council", *options, stdin=BRIEF, check=False, **how)

    def start(self, *options, env=None):
        streams = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        with self.user.write("brief.txt", BRIEF).open() as brief:
            command, env = [*self.user.command, "council", *options], self.user.env | (env or {})
            return subprocess.Popen(command, stdin=brief, env=env, cwd=self.user.project, encoding="utf-8", **streams)

    def call(self, operation, **arguments):
        """As the badge would."""
        return client.call({"operation": operation, "arguments": arguments, "locale": "en", "env": {}})

    def listed(self, **arguments):
        return self.call("councils", **arguments)["result"]["councils"]
