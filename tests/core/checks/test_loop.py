import pytest

from companion.core.events import ToolCall
from tests.core.checks.story import FIX, GREEN, RED, RED_OUTPUT, Story, ask, bash, create, edit, read

CRASH = "Traceback (most recent call last):\n  File \"{}\", line {}, in <module>\nKeyError: 'price'"
POLL = bash("sleep 5; curl localhost:8000", "curl: (7) Failed to connect", 7)


def refused(call, text):
    return call.but(failed=True, output=text)


def missed_edit(n):
    return refused(edit("shop/cart.py", f"old {n}"), f"String to replace not found in file.\nString: old {n}")


def red(actual):
    return bash("pytest", RED_OUTPUT.replace("assert 4", f"assert {actual}"), 1)


LOOPS = {
    "the same run": [RED] * 3,
    "with edits between": [RED, FIX, RED, read("shop/cart.py"), FIX, RED],
    "timings differ": [bash("pytest", RED_OUTPUT.replace("0.12s", f"{n}.5s"), 1) for n in range(3)],
    "options differ": [bash(command, RED_OUTPUT) for command in ("pytest | tail", "pytest -x", "python -m pytest -v")],
    "paths and lines differ": [bash("python app.py", CRASH.format(f"/tmp/run{n}/a.py", n), 1) for n in range(3)],
    "addresses differ": [bash("./app", f"panic: nil map at 0xc00{n}f, pid 4{n}", 2) for n in range(3)],
    "exit code hidden": [bash("python app.py; echo done", CRASH.format("a.py", 1))] * 3,
    "script rewritten each time": [
        bash(f"cat > r.py <<EOF\nprint({n})\nEOF\npython r.py", CRASH.format("r.py", n), 1) for n in range(3)
    ],
    "variants of a command": [bash(f"python -c 'load({n})'", CRASH.format("<string>", 1), 1) for n in range(5)],
    "edits that miss": [missed_edit(n) for n in range(3)],
    "the same detour": [refused(create("a.py"), "Read the file first."), read("a.py"), create("a.py")] * 3,
    "calls turned down in a row": [refused(ToolCall(tool="Run"), f"Expected one action, got {n}") for n in range(5)],
    "waiting in vain": [POLL] * 6,
    "told once": [RED] * 9,
    "in Chinese": [bash("npm start", "错误：端口已被占用", 1)] * 3,
}
PROGRESS = {
    "twice": [RED, FIX, RED],
    "a different red": [red(4), FIX, red(5), FIX, red(6), FIX, red(7)],
    "fewer failures": [bash("pytest", RED_OUTPUT.replace("1 failed", f"{n} failed"), 1) for n in range(6, 0, -1)],
    "green between": [RED, RED, GREEN, RED, RED],
    "a new prompt": [RED, RED, ask("Try again."), RED],
    "against the stashed code": [RED, RED, bash("git stash"), RED, bash("git stash pop"), RED],
    "far apart": [RED, RED, *[read("a.py")] * 41, RED],
    "searches that find nothing": [bash("grep -r price .", "", 1)] * 4,
    "reading a log": [bash("cat app.log | tail", CRASH.format("a.py", 1))] * 5,
    "different files are missing": [bash(f"cat {name}", f"cat: {name}: No such file", 1) for name in "abcde"],
    "edits that miss and then land": [missed_edit(1), FIX, missed_edit(2), FIX, missed_edit(3)],
    "waiting for a server": [POLL] * 5,
    "the same success": [GREEN] * 5,
}


@pytest.mark.parametrize("case", LOOPS)
def test_a_loop_gets_one_concern_that_quotes_the_failure(case):
    (note,) = Story(*LOOPS[case]).notes_of("loop")
    assert (note.severity, note.waits_for_prompt) == ("concern", False)
    assert note.evidence
    assert note.evidence in LOOPS[case][note.step - 1].output


@pytest.mark.parametrize("case", PROGRESS)
def test_progress_is_no_loop(case):
    assert not Story(*PROGRESS[case]).notes_of("loop")


def test_the_third_failure_is_told_in_the_users_language():
    (note,) = Story(ask("修一下购物车"), *[RED] * 4).notes
    assert note.step == 3
    assert "3 次" in note.text
