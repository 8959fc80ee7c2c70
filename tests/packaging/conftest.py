import filelock
import pytest

from tests.packaging.builds import run_python
from tests.support.machine import program


@pytest.fixture(scope="session")
def dist(tmp_path_factory, worker_id):
    """What the build command wrote, with what it said in `said.txt`. Parallel workers share one build."""
    for name in ("cc", "strip", "tar"):
        program(name)
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "dist"
    with filelock.FileLock(folder.with_suffix(".lock")):
        if not (folder / "said.txt").exists():
            said = run_python("build.py", "--output", folder)
            (folder / "said.txt").write_text(said)
    return folder
