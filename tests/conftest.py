"""Every test gets an empty home and an environment built from nothing, and must leave no process behind."""

import os
import signal

import pytest

from tests.support.user import User

pytest_plugins = ["tests.support.policy", "tests.support.advised", "tests.support.badges", "tests.support.screens"]


def pytest_configure():
    # A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    person = User(tmp_path / "家 home")
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in person.env.items():
        monkeypatch.setenv(name, value)
    yield person
    person.end_processes()
