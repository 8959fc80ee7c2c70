"""Short sessions for the checks' tests, told as events and run through the real pipeline."""

from companion.core import delivery, pipeline
from companion.core.checks.base import Facts
from companion.core.events import Answer, FileChange, Prompt, ToolCall
from companion.core.intake import admit
from companion.core.redaction import Redactor
from companion.core.settings import Settings
from companion.core.state import SessionState

CWD = "/home/kim/shop"
REDACTOR = Redactor()

RED_OUTPUT = """\
    def test_total():
>       assert total([1, 2]) == 3
E       assert 4 == 3

tests/test_cart.py:7: AssertionError
FAILED tests/test_cart.py::test_total - assert 4 == 3
========= 1 failed, 5 passed in 0.12s ========="""


def bash(command, output="", code=0, **more):
    return ToolCall(
        tool="Bash", kind="shell", command=command, output=output, exit_code=code, failed=bool(code), **more
    )


def change(path, action, before="", after="", **more):
    path = f"{CWD}/{path}"
    changed = FileChange(path=path, action=action, before=before, after=after, **more)
    return ToolCall(tool="Edit" if action == "edit" else "Write", kind="edit", path=path, changes=(changed,))


def edit(path, before="x = 1", after="x = 2"):
    return change(path, "edit", before, after)


def create(path, content="x = 1\n"):
    return change(path, "create", after=content)


def read(path, content="x = 1\n"):
    return ToolCall(tool="Read", kind="read", path=f"{CWD}/{path}", output=content)


def ask(text):
    return Prompt(text=text)


def say(text, **more):
    return Answer(text=text, **more)


RED = bash("pytest", RED_OUTPUT, 1)
GREEN = bash("pytest", "========= 6 passed in 0.10s =========")
FIX = edit("shop/cart.py")


class Story:
    """Without a prompt at its start, a story gets a neutral one."""

    def __init__(self, *events, facts=None, **settings):
        self.settings = Settings.model_validate(settings)
        self.facts = facts or Facts()
        self.state = SessionState()
        self.notes = []
        for event in events if events and isinstance(events[0], Prompt) else (ask("The total is off by one."), *events):
            self.tell(event)

    def tell(self, event):
        event = admit(event, REDACTOR)
        around = pipeline.Surroundings(self.settings, CWD, self.facts, "absent")
        self.state, effects = pipeline.step(self.state, event, around)
        if due := delivery.pick(self.state, event, self.settings):
            self.state = delivery.confirm(self.state, event, due)
        self.notes += effects.raised
        return effects

    def notes_of(self, check):
        return [note for note in self.notes if note.source == check]
