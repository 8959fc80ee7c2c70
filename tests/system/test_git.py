import subprocess

import pytest

from companion.system import git
from tests.support.machine import program


@pytest.fixture
def run(user):
    def run(*arguments):
        identity = ("-c", "user.name=K", "-c", "user.email=k@example.com")
        subprocess.run([program("git"), *identity, *arguments], cwd=user.project, check=True, capture_output=True)

    for name in ("src/购物 车.py", "kept.log", "same.py"):
        user.write(f"project/{name}", "x = 1\n")
    run("init")
    run("add", ".")
    user.write("project/.gitignore", ".env\n*.log\n")
    run("add", ".gitignore")
    run("commit", "-m", "Begin")
    return run


async def test_tracked_means_that_git_has_the_file_or_would_add_it(user, run):
    known = {
        "购物 车.py": True,
        "new.py": True,
        "../kept.log": True,
        "other.log": False,
        str(user.project / ".env"): False,
    }
    unknown = [str(user.home / "outside.py"), "bad\0name"]
    assert await git.tracked(str(user.project / "src"), [*known, *unknown]) == known


async def test_dirty_tells_changed_files_from_new_ones(user, run):
    assert await git.dirty(str(user.project)) == {}
    changed, new = user.write("project/src/购物 车.py", "x = 2\n"), user.write("project/notes/plan.md", "")
    user.write("project/.env", "")
    assert await git.dirty(str(user.project / "src")) == {str(changed): True, str(new): False}


async def test_paths_are_spelled_as_the_session_spells_its_folder(user, run):
    link = user.home / "link"
    link.symlink_to(user.project, target_is_directory=True)
    user.write("project/same.py", "x = 2\n")
    assert await git.dirty(str(link)) == {str(link / "same.py"): True}


async def test_programs_that_a_repository_names_are_not_run(user, run):
    user.write("project/.gitattributes", "*.py filter=mark\n")
    run("config", "filter.mark.clean", "touch ran; cat")
    run("config", "core.fsmonitor", "touch ran")
    user.write("project/same.py", "x = 2\n")
    assert str(user.project / "same.py") in await git.dirty(str(user.project))
    assert not (user.project / "ran").exists()


@pytest.mark.parametrize("trouble", ["no repository", "broken repository", "no git", "no time"])
async def test_any_trouble_means_unknown(user, run, monkeypatch, trouble):
    if trouble == "broken repository":
        user.write("project/.git/HEAD", "")
    elif trouble == "no git":
        monkeypatch.setenv("PATH", str(user.home))
        monkeypatch.setattr(git, "_MAC_GITS", ())
    elif trouble == "no time":
        monkeypatch.setattr(git, "TRACKED_SECONDS", 0)
        monkeypatch.setattr(git, "DIRTY_SECONDS", 0)
    cwd = str(user.home if trouble == "no repository" else user.project)
    assert await git.tracked(cwd, ["same.py"]) == {}
    assert await git.dirty(cwd) is None
