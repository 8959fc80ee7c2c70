"""A user who has installed the advisor in ZCode, and whose provider "acme" is a scripted model."""

import contextlib
import json
import sqlite3

import pytest

from tests.support.models import ScriptedModel
from tests.support.user import eventually
from tests.support.zcode import ZCode

API_TYPES = {"openai": "openai-chat-completions", "responses": "openai-responses", "anthropic": "anthropic-messages"}
FAILURE = "FAILED tests/test_cart.py::test_total - assert 90 == 100"
RED_RUN = f"{FAILURE}\n1 failed, 3 passed in 0.12s"
CONCERN = {"severity": "concern", "note": "The discount is applied twice.", "evidence": FAILURE}


class Advised:
    def __init__(self, user, model):
        self.user, self.model = user, model
        self.state_dir = user.home / ".zcode/advisor"
        self.provide()
        user.configure(zcodeProvider="acme", model="reviewer")
        user.run("install")

    def provide(self, protocol="openai"):
        config = {
            "access": {"type": "api-key", "apiKey": self.model.key},
            "api": {"type": API_TYPES[protocol], "baseUrl": self.model.url},
            "personalModelIds": self.model.models,
        }
        rules = {"providerRules": [{"providerId": "acme", "providerName": "Acme", "config": config}]}
        self.user.write(".zcode/v2/provider_config.json", {"config": {"providerConfigRules": rules}})

    def session(self, prompt="Please fix the total of the cart", *, version="4.0", env=None):
        """A session in its first turn, once the controller has heard of it."""
        session = ZCode(self.user, version, env).session()
        session.start()
        eventually(lambda: self.query("SELECT 1 FROM sessions WHERE id = ?", session.id))
        session.prompt(prompt)
        return session

    def failing_turn(self, session, answer="One test still fails."):
        session.bash("pytest", RED_RUN, exit_code=1)
        return session.stop(answer)

    def reviewed_turn(self, session, answer="One test still fails."):
        result = self.failing_turn(session, answer)
        self.settle(session)
        return result

    def settle(self, session):
        """Wait until no review of this session is owed."""
        owed = "SELECT json_extract(record, '$.reviews_owed') FROM sessions WHERE id = ?"
        eventually(lambda: self.query(owed, session.id) == [(0,)])

    def status(self, session):
        (found,) = self.user.json("status", "--session", session.id)["sessions"]
        return found

    def journal(self, session):
        rows = self.query("SELECT entry FROM journal WHERE session_id = ? ORDER BY position", session.id)
        return [json.loads(entry)["event"] for (entry,) in rows]

    def query(self, statement, *values):
        """No rows while the database is still being made."""
        address = f"{(self.state_dir / 'advisor.sqlite').as_uri()}?mode=ro"
        with (
            contextlib.suppress(sqlite3.OperationalError),
            contextlib.closing(sqlite3.connect(address, uri=True)) as db,
        ):
            return db.execute(statement, values).fetchall()
        return []

    def stored_bytes(self):
        """All that the advisor has written to its folder."""
        return b"".join(file.read_bytes() for file in self.state_dir.rglob("*") if file.is_file())


def codes(view):
    return [problem["code"] for problem in view["problems"]]


@pytest.fixture
def advised(user):
    with ScriptedModel() as model:
        yield Advised(user, model)
