"""What holds for every check: it can be muted, and its state and its time are bounded."""

import time

import pytest

from companion.core.checks import CHECKS
from companion.core.checks.base import Context, Facts
from companion.core.events import TodoItem, TodoWrite, ToolCall
from companion.core.settings import Settings
from companion.core.state import SessionState
from tests.core.checks.story import CWD, RED, RED_OUTPUT, Story, ask, bash, change, create, edit, read, say

NAMES = {"false_success", "loop", "test_tampering", "destructive", "task_guard"}


def busy_turn(n):
    test = f"tests/test_{n:04}.py"
    items = (TodoItem(id=f"{n:04}", content=f"Item {n:04}", status="pending"),)
    return [
        ask(f"Fix number {n:04}."),
        read(f"shop/m{n:04}.py", "x\n" * 200),
        create(f"shop/new{n:04}.py"),
        edit(test, "import shop", f"import shop\ndef test_{n:04}():\n    assert {n}"),
        bash(f"pytest {test}", RED_OUTPUT.replace("tests/test_cart.py", test), 1),
        ToolCall(tool="TaskCreate", kind="todo", todos=TodoWrite(items=items, replaces=False)),
        say("All tests pass."),
    ]


@pytest.mark.parametrize("muted", [None, *sorted(NAMES)])
def test_each_check_can_be_muted_alone(muted):
    events = [RED, RED, RED, bash("rm tests/test_cart.py; git push -f"), *busy_turn(1)]
    story = Story(*events, disabledChecks=[muted or ""])
    assert {note.source for note in story.notes} == NAMES - {muted}


def test_state_stops_growing_and_survives_being_saved():
    story, sizes = Story(), []
    for turn in range(240):
        for event in busy_turn(turn):
            story.tell(event)
        sizes.append(sum(len(state.model_dump_json()) for state in story.state.checks.values()))
    assert sizes[-1] < sizes[119] * 1.02 < 30_000
    assert SessionState.model_validate_json(story.state.model_dump_json()).checks == story.state.checks


FRAGMENTS = [
    *"a 1 . / \\ ' \" ( * = 测试 通过 0x ../ a.py".split(),  # noqa: SIM905
    *[" ", "\n", "a ", "a\n", "1 passed, ", "tests ", "all tests in a ", "fixed fail ", "All tests pass. ", "不要推送"],
    *["rm a; ", "sed -i s/a/b/ tests/test_cart.py ", "<<a ", "$(", "sudo ", "'''", "\\'", "bash -c ", "-replace 'a' "],
    *["assert a == 1\n", "assert a, ", "a = '", "open(a,'w').write(s.replace(", "FAILED tests/test_cart.py::a\n"],
]
PLACES = {
    "prompt": ask,
    "answer": say,
    "command": bash,
    "arguments": lambda text: bash(f"pytest {text}", RED_OUTPUT, 1),
    "sed": lambda text: bash(f"sed -i '{text}' tests/test_cart.py"),
    "script": lambda text: create("fix.py", f"open('tests/test_cart.py', 'w').write(s)\n{text}"),
    "output": lambda text: bash("pytest | tail", text + "\n1 failed in 1s"),
    "edit": lambda text: change("tests/test_cart.py", "edit", f"assert {text}", f"assert not {text[::-1]}"),
}


def seconds(event, facts=None):
    states = Story(RED).state.checks
    began = time.thread_time()
    for check in CHECKS:
        check.step(states[check.name], event, Context(Settings(), 1, 2, CWD, facts or Facts()))
    return time.thread_time() - began


@pytest.mark.parametrize("place", PLACES)
def test_repeated_fragments_take_linear_time(place):
    """At four times the length that is ever admitted, anything quadratic takes many seconds of processor time."""
    spent = {fragment: seconds(PLACES[place](fragment * (128_000 // len(fragment)))) for fragment in FRAGMENTS}
    assert {fragment: taken for fragment, taken in spent.items() if taken > 1} == {}


def test_thousands_of_changed_files_cost_little():
    facts = Facts(dirty={f"{CWD}/data/{n}.csv": False for n in range(5000)})
    assert seconds(bash("rm " + " ".join(f"old/{n}.txt" for n in range(50))), facts) < 0.5
