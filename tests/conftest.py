"""Every test gets an empty home and an environment built from nothing, and must leave no process behind."""

import os

import pytest

from tests.support.user import User

pytest_plugins = ["tests.support.policy", "tests.support.advised", "tests.support.badges", "tests.support.screens"]


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    person = User(tmp_path / "家 home")
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in person.env.items():
        monkeypatch.setenv(name, value)
    yield person
    person.end_processes()
