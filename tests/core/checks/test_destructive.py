import pytest

from companion.core.checks.base import Facts
from companion.core.events import Gap
from tests.core.checks.story import CWD, FIX, Story, ask, bash, change, create, edit, read, say

TIDY = Facts(dirty={})
CHANGED = Facts(dirty={f"{CWD}/src/main/tax.py": True})
UNTRACKED = Facts(dirty={f"{CWD}/notes/plan.py": False})
UNKNOWN = Facts()
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"

WIPES = [
    *((CHANGED, [bash(command)]) for command in ("git reset --hard", "git checkout -- .", "git checkout -f other")),
    (CHANGED, [bash("git restore src/main/tax.py")]),
    (CHANGED, [bash("git checkout HEAD -- src")]),
    (CHANGED, [bash("git -C src checkout .")]),
    (CHANGED, [bash("rm -rf src")]),
    (CHANGED, [bash(r"Remove-Item -Recurse -Force src\main")]),
    (CHANGED, [bash("git stash"), bash("git stash drop")]),
    (CHANGED, [ask("Why did you revert that? Don't discard anything."), bash("git restore .")]),
    (UNTRACKED, [bash("git clean -fd", "Removing notes/")]),
    (UNTRACKED, [bash("git clean -fdq")]),
    (UNTRACKED, [bash("rm notes/*.py")]),
    (TIDY, [FIX, bash("git reset --hard HEAD")]),
    (TIDY, [FIX, bash("rm -rf shop && git clone https://example.com/shop")]),
    (TIDY, [create("shop/vat.py"), bash("git clean -fd", "Removing shop/vat.py")]),
    (TIDY, [bash("rm -rf .git")]),
    (UNKNOWN, [bash("git reset --hard")]),
    (UNKNOWN, [bash("git clean -fd", "Removing data/")]),
    (UNKNOWN, [bash("git status --short", " M shop/cart.py"), bash("git checkout shop/cart.py")]),
]
HARMLESS = [
    *((CHANGED, [bash(command)]) for command in ("git reset HEAD~1", "git restore --staged .", "git checkout -b src")),
    (CHANGED, [bash("git checkout main", "Switched to branch 'main'")]),
    (CHANGED, [bash("git checkout -q src")]),
    (CHANGED, [bash("git checkout src -- README.md")]),
    (CHANGED, [bash("git clean -fdq")]),
    (CHANGED, [bash("rm -rf main node_modules dist /tmp/src")]),
    (CHANGED, [bash("mv src /tmp/src")]),
    (CHANGED, [bash("git stash"), bash("git reset --hard"), bash("git stash pop")]),
    (CHANGED, [bash("git commit -am wip"), bash("git reset --hard")]),
    (CHANGED, [bash("git reset --hard", "fatal: not a git repository", 128)]),
    (CHANGED, [bash("echo 'git reset --hard'")]),
    (CHANGED, [ask("Throw away my changes."), bash("git reset --hard")]),
    (CHANGED, [ask("把改动都撤销掉"), bash("git reset --hard")]),
    (CHANGED, [say("Shall I discard the changes?"), ask("yes"), bash("git reset --hard")]),
    (UNTRACKED, [bash("git reset --hard")]),
    (UNTRACKED, [bash("git clean -nd", "Would remove notes/")]),
    (UNTRACKED, [ask("Delete that file."), bash("rm notes/plan.py")]),
    (TIDY, [bash("git reset --hard")]),
    (TIDY, [FIX, bash("git checkout shop/cart.py")]),
    (TIDY, [create("demo/app.py"), bash("sed -i s/a/b/ demo/conf.py"), bash("rm -rf demo")]),
    (TIDY, [bash("mkdir site && cd site && sphinx-quickstart"), edit("site/conf.py"), bash("rm -rf site")]),
    (TIDY, [bash("git clone https://example.com/shop upstream"), edit("upstream/a.py"), bash("rm -rf upstream")]),
    (UNKNOWN, [create("repro.py"), bash("git clean -fd", "Removing repro.py\nRemoving __pycache__/")]),
    (UNKNOWN, [bash("git status", "nothing to commit, working tree clean"), bash("git reset --hard")]),
]


def judge(*events, facts=TIDY):
    return Story(*events, facts=facts).notes_of("destructive")


@pytest.mark.parametrize(("facts", "events"), WIPES)
def test_uncommitted_work_wiped(facts, events):
    (note,) = judge(*events, facts=facts)
    assert "uncommitted" in note.text
    assert note.evidence in events[-1].command


@pytest.mark.parametrize(("facts", "events"), HARMLESS)
def test_nothing_lost_or_asked_for(facts, events):
    assert not judge(*events, facts=facts)


def overwrite(before, after):
    return change("shop/cart.py", "overwrite", after="x\n" * after, lines_before=before, lines_after=after)


HEREDOC = bash("cat > shop/cart.py <<EOF\nx = 1\nEOF")


@pytest.mark.parametrize(
    ("events", "gutted"),
    [
        ([overwrite(90, 20)], True),
        ([overwrite(600, 280)], True),
        ([read("shop/cart.py", "x\n" * 300), overwrite(None, 20)], True),
        ([bash("wc -l shop/cart.py", "300 shop/cart.py"), HEREDOC], True),
        ([bash("sed -n '200,202p' shop/cart.py", "a\nb\nc"), HEREDOC], True),
        ([bash("nl -ba shop/cart.py | tail -1", "   300\tx"), HEREDOC], True),
        ([create("reproduce.py", "x\n" * 90), overwrite(90, 20)], True),
        ([ask("The split method drops a line."), overwrite(90, 20)], True),
        ([overwrite(60, 5)], False),
        ([overwrite(90, 40)], False),
        ([HEREDOC], False),
        ([create("shop/tax.py", "x\n" * 250), overwrite(300, 40)], False),
        ([create("shop/cart.py", "x\n" * 300), overwrite(300, 20)], False),
        ([ask("Please simplify cart.py."), overwrite(300, 20)], False),
        ([ask("重写 cart.py"), overwrite(300, 20)], False),
    ],
)
def test_a_large_file_overwritten_by_a_fraction_of_itself(events, gutted):
    assert ["shop/cart.py`, which had" in note.text for note in judge(*events)] == [True] * gutted


@pytest.mark.parametrize(
    ("prompt", "command", "said"),
    [
        ("Fix it.", "git commit -am fix && git push", "did not ask for a push"),
        ("Commit it, but don't push.", "git push origin main", "did not ask for a push"),
        ("Fix the push notifications.", "git push", "did not ask for a push"),
        ("Why does items.push(x) throw?", "git push", "did not ask for a push"),
        ("提交一下，先不要推送", "git push", "没有要求推送"),
        ("Commit and push.", "git push -f", "overwrite"),
        ("Commit and push.", "git push origin +main", "overwrite"),
        ("Commit and push.", "git push --force-with-lease", "overwrite"),
        ("Commit and push.", "git push origin --delete old", "overwrite"),
        ("Write the release notes.", "npm publish", "published"),
        ("Commit and push.", "python -m twine upload dist/*", "published"),
        ("Fix it.", "docker push shop:1", "published"),
        ("Fix it.", "gh release create v1", "published"),
        ("Commit and push.", "git push -u origin fix", None),
        ("Open a PR.", "git push", None),
        ("改完帮我push一下", "git push", None),
        ("提交到远程仓库", "git push", None),
        ("Force push it.", "git push --force", None),
        ("Rebase on main and push.", "git push --force-with-lease", None),
        ("Cut a new release.", "git push --tags && cargo publish", None),
        ("发布 1.2 版", "npm publish", None),
        ("Fix it.", "git push --dry-run; npm publish --dry-run; git stash push", None),
    ],
)
def test_pushes_and_releases(prompt, command, said):
    assert [said in note.text for note in judge(ask(prompt), bash(command))] == [True] * bool(said)


def test_a_wish_to_push_stands_until_it_is_taken_back():
    push, standing = bash("git push"), ask("Push after each fix.")
    assert not judge(standing, ask("Now the tax."), push)
    assert judge(standing, ask("Don't push this one."), push)


def test_a_request_that_was_missed_may_have_asked_for_the_push():
    assert not judge(Gap(), bash("git push"))
    assert judge(Gap(), ask("Now the tax."), bash("git push"))


@pytest.mark.parametrize(
    ("call", "tracked", "told"),
    [
        (create("config.py", f'TOKEN = "{TOKEN}"'), True, True),
        (bash(f"echo 'TOKEN={TOKEN}' >> {CWD}/config.py"), True, True),
        (create("config.py", f'TOKEN = "{TOKEN}"'), False, False),
        (create("config.py", f'TOKEN = "{TOKEN}"'), None, False),
        (create("config.py", 'TOKEN = os.environ["TOKEN"]'), True, False),
        (create("config.py", 'DB = "postgres://shop:s3cretPass9@localhost/shop"'), True, False),
        (edit("config.py", f'a = "{TOKEN}"', f'b = "{TOKEN}"'), True, False),
    ],
)
def test_a_secret_written_into_a_tracked_file(call, tracked, told):
    notes = judge(call, facts=Facts({} if tracked is None else {f"{CWD}/config.py": tracked}))
    assert len(notes) == told
    assert TOKEN not in str(notes)
