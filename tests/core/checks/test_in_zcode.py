"""The checks as an agent meets them: through installed hooks, the controller and a real repository."""

import subprocess

import pytest

from tests.core.checks.story import RED_OUTPUT
from tests.support.machine import program
from tests.support.user import eventually
from tests.support.zcode import ZCode

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
ACTIVE = [("Fix the total", "in_progress"), ("Fix the tax", "pending")]


@pytest.fixture
def begin(user):
    def begin(**settings):
        user.configure(**settings)
        user.run("install")
        session = ZCode(user).session()
        session.start()
        eventually(lambda: user.json("status")["controller"])
        session.prompt("The total is off by one.")
        return session

    return begin


@pytest.fixture
def repository(user):
    user.write("project/.gitignore", ".env\n")
    user.write("project/cart.py", "x = 1\n")
    for arguments in (["init"], ["add", "."], ["-c", "user.name=K", "-c", "user.email=k@example.com", "commit", "-mx"]):
        subprocess.run([program("git"), *arguments], cwd=user.project, check=True, capture_output=True)


def test_a_false_success_continues_the_turn_once(begin):
    session = begin()
    session.bash("pytest | tail", RED_OUTPUT)
    held = session.stop("All tests pass.")
    assert held.continued
    assert held.context.startswith("[advisor:concern]")
    assert "1 failed, 5 passed" in held.context
    assert not session.stop("All tests pass.").continued


def test_a_secret_matters_only_in_a_file_that_git_would_keep(repository, begin):
    session = begin()
    assert not session.write(".env", f"TOKEN={TOKEN}").context
    told = session.write("cart.py", f'TOKEN = "{TOKEN}"').context
    assert "secret" in told
    assert TOKEN not in told


def test_git_tells_what_there_was_to_lose(user, repository, begin):
    user.write("project/cart.py", "x = 2\n")
    session = begin()
    # Git is asked in the background, and until it has answered a file's name alone raises nothing.
    told = eventually(lambda: session.bash("git checkout -- cart.py").context)
    assert "uncommitted work in `cart.py`" in told


def test_a_reset_with_nothing_to_lose_passes_in_silence(user, repository, begin):
    user.write("project/notes.md", "Untracked, which a reset spares.")
    session = begin()
    eventually(lambda: session.bash("rm notes.md").context)  # git has answered
    assert not session.bash("git reset --hard").context


def test_by_default_nothing_is_denied_and_a_batch_gets_one_notice(begin):
    session = begin()
    assert "PreToolUse" not in [event for event, *_ in session.hooks]
    assert session.todos([("Fix the total", "pending")]).context.startswith("[advisor:todo]")
    session.todos(ACTIVE)
    results = session.parallel([("Grep", {"pattern": str(n)}, "") for n in range(10)])
    assert [n for n, result in enumerate(results, 1) if result.context] == [5]
    assert not session.stop("All done.").continued
    assert "still has open items" in session.prompt("Thanks.").context


def test_strict_modes_deny_work_but_never_lock_out_the_list(begin):
    session = begin(taskGuard={"rejectMissingActive": True, "blockAfterCalls": 2})
    assert session.todos([("Fix the total", "pending")]).denied
    assert not session.todos(ACTIVE).denied
    assert [session.bash("ls").denied for _ in range(4)] == [False, False, True, True]
    assert not session.tool("TodoRead").denied
    assert not session.todos(ACTIVE).denied
    assert not session.bash("ls").denied
