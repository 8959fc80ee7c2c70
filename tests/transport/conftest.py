import pytest

from tests.transport.installs import Install


@pytest.fixture
def install(user, tmp_path):
    installed = Install(user, tmp_path / "环境 venv")
    installed.evaluate("deploy.deploy('zcode')")
    return installed


@pytest.fixture
def broken(install, user):
    """An install whose controller exits at once, so that events stay in the spool."""
    user.write("broken", "")
    return install
