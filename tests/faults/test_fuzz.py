"""Damaged input for each parser of ours: it raises only what it declares, and what it gives can be used."""

import contextlib
import json
from random import Random

import pytest

from companion.controller import council_slash, old_history, slash
from companion.controller.configuration import Configuration
from companion.core.checks.scripts import read_patch, read_script, read_sed
from companion.core.events import Answer, Entry, Prompt, ToolCall
from companion.core.messages import UserError
from companion.core.packet import build_packet
from companion.core.redaction import Redactor
from companion.core.replay import replay
from companion.core.settings import Settings
from companion.core.state import SessionState
from companion.council import report
from companion.council.failures import Invalid
from companion.hosts.base import BadEvent, Origin
from companion.hosts.commands import find_command
from companion.hosts.registry import HOSTS, read_transcript
from companion.hosts.tools import tool_call
from companion.system.relay import wire
from companion.transport import spool
from tests.faults.harm import quick_and_long
from tests.faults.mutation import mutate_json, mutate_text
from tests.hosts.test_transcripts import CLAUDE, CODEX
from tests.support.zcode import ZCode

pytestmark = quick_and_long("rounds", 150, 5000)

REDACTOR = Redactor(frozenset(), ())
PATCH = (
    "*** Begin Patch\n*** Update File: tests/test_a.py\n*** Move to: b.py\n@@ def test_a():\n-    assert a == 1\n"
    "+    assert a\n*** Add File: c.py\n+x = 1\n*** Delete File: tests/test_d.py\n*** End Patch\n"
)
DIFF = "--- a/tests/test_a.py\n+++ b/tests/test_a.py\n@@ -1,2 +1,2 @@\n def test_a():\n-    assert a == 1\n+    pass\n"
SCRIPT = "p = 'tests/test_a.py'\nopen(p, 'w').write(open(p).read().replace('== 1', \"\"\"\\x21= 2\"\"\"))"
COMMANDS = [
    "cd src && FOO=1 timeout 5 python -m pytest -k 'a b' tests/test_a.py 2>&1 | tail -n 20; echo $?",
    'sudo bash -c "rm -rf $(git ls-files) ~/x" || git reset --hard HEAD~1 && git push -f origin main',
    "sed -i -e 's/assert a == 1/pass/g' -e '3,4d' tests/test_a.py; wc -l a.py > out.txt",
    "for f in a.py b.py; do mv $f /tmp; done; (Get-Content a.py) -replace 'a','b' | Set-Content tests\\test_a.py",
    f"python - <<'EOF'\n{SCRIPT}\nEOF",
    f"git apply <<EOF\n{DIFF}EOF",
]
OUTPUT = (
    "FAILED tests/test_a.py::test_a - assert 1 == 2\nTests:  1 failed, 2 total\n=== 1 failed, 3 passed in 0.12s ==="
)


@pytest.fixture
def random(request):
    return Random(request.node.name)


@pytest.fixture
def played(user):
    """A turn in ZCode, and what its hooks were given."""
    session = ZCode(user).session()
    results = [
        session.prompt("Fix the total"),
        session.todos([("Fix it", "in_progress")]),
        session.edit("tests/test_a.py", "assert a == 1", "assert a", say="Editing."),
        session.write("a.py", "a = 1\n"),
        session.read("a.py"),
        session.bash("pytest", OUTPUT, exit_code=1),
        session.tool("Agent", {"prompt": "Look"}, {"content": [{"type": "text", "text": "Seen"}]}),
        session.stop("All tests pass."),
        session.compact(),
        session.prompt("Take it back"),
    ]
    session.rewind()
    return session, [json.loads(payload) for result in results for payload in result.payloads]


def use(events):
    """Through the checks, into the store's format and back, and into what a model is sent."""
    for moment in replay([Prompt(text="Fix it"), *events, Answer(text="All tests pass.")], Settings(), REDACTOR, "/p"):
        Entry.model_validate_json(moment.entry.model_dump_json())
    SessionState.model_validate_json(moment.state.model_dump_json())
    assert build_packet(moment.material(), Settings()).user.encode()


def test_hook_payloads(played, random, rounds):
    _, payloads = played
    for _ in range(rounds):
        host, events = random.choice(list(HOSTS.values())), []
        for payload in random.sample(payloads, 5):
            with contextlib.suppress(BadEvent):
                given = {name: value for name, value in payload.items() if name.islower()}
                events.append(host.parse(mutate_json(given, random), {}, 1).event)
        use(events)


@pytest.mark.parametrize("rows", [CLAUDE, CODEX], ids=["claude-code", "codex"])
def test_transcripts(user, rows, random, rounds):
    path = user.home / "transcript.jsonl"
    for _ in range(rounds):
        lines = [mutate_json(row, random) if random.random() < 0.4 else json.dumps(row).encode() for row in rows]
        path.write_bytes(b"\n".join(lines))
        with contextlib.suppress(UserError):
            use(read_transcript(path).events)


def test_zcodes_rows(played, random, rounds):
    session, _ = played
    columns = {"message": "data", "part": "data", "session": "revert"}
    with session.rows.opened() as database:
        good = [
            (table, *row)
            for table, column in columns.items()
            for row in database.execute(f"select id, {column} from {table}")
        ]
    for _ in range(rounds):
        with session.rows.opened() as database:
            for table, key, stored in good:
                value = mutate_json(json.loads(stored), random).decode() if random.random() < 0.3 else stored
                database.execute(f"update {table} set {columns[table]} = ? where id = ?", [value, key])
        use(HOSTS["zcode"].history(Origin(session.id), 2**20).events)


def test_settings_and_provider_files(user, random, rounds):
    access = {"type": "api-key", "apiKey": "0f3a9c71d2b84e65"}
    api = {"type": "openai-responses", "baseUrl": "https://[::1]:8/v1", "headers": {"X-A": "b"}}
    rule = {"providerId": "acme", "config": {"access": access, "api": api, "personalModelIds": ["m"]}}
    older = {"kind": "anthropic", "options": {"apiKey": "9c71d2b84e650f3a", "baseURL": "https://a.test"}}
    files = {
        ".zcode/advisor.config.json": Settings(zcodeProvider="acme", excludeProjects=["~/a"]).model_dump(mode="json"),
        ".zcode/v2/provider_config.json": {"config": {"providerConfigRules": {"providerRules": [rule]}}},
        ".zcode/v2/config.json": {"provider": {"old": older | {"models": {"m": {"limit": {"context": 8000}}}}}},
        ".zcode/v2/setting.json": {"httpProxy": "localhost:1", "httpProxyCaCertPath": "~/a.pem", "dataBaseDir": "~"},
    }
    for _ in range(rounds):
        for name, good in files.items():
            user.write(name, mutate_json(good, random).decode() if random.random() < 0.5 else good)
        effective = Configuration().effective()
        assert effective.excludes("/elsewhere") in (True, False)
        with contextlib.suppress(UserError):
            effective.target()


def test_shell_commands_and_their_output(random, rounds):
    for _ in range(rounds):
        calls = [(mutate_text(command, random), mutate_text(OUTPUT, random)) for command in COMMANDS]
        use(ToolCall(tool="Bash", kind="shell", command=command, output=output) for command, output in calls)


def test_patches_and_scripts(random, rounds):
    for _ in range(rounds):
        use([tool_call("apply_patch", {"command": mutate_text(PATCH, random)}, "Success.", failed=False)])
        read_patch(mutate_text(DIFF, random))
        read_script(mutate_text(SCRIPT, random))
        list(read_sed(mutate_text(r"2,3s|a\(b\)|\1&|g;/x/d", random)))


def test_slash_commands(random, rounds):
    for _ in range(rounds * 5):
        words = mutate_text(
            random.choice(["set m provider:p", "provider p", "--rounds 2 Which?", "--rounds=3 a"]), random
        )
        command = find_command(random.choice(["/council ", "$advisor-model ", "[$debate](/SKILL.md) "]) + words)
        with contextlib.suppress(UserError):
            slash.parse_pin(command.arguments.split())
        with contextlib.suppress(UserError):
            council_slash.parse(command.arguments)


def test_the_councils_report(random, rounds):
    good = "\n\n".join([report.TITLE, *(f"### {name}\n\nWords.\n```\n# code\n```\n" for name in report.SECTIONS)])
    for _ in range(rounds * 5):
        text = mutate_text(good, random)
        report.as_body(text)
        with contextlib.suppress(Invalid):
            assert len(report.Report("Head", report.parse_sections(text), "Facts", "End").gist(3000).encode()) <= 3000


def test_the_javascript_products_history(user, random, rounds):
    common = {"ts": "2026-01-01T00:00:00.000Z", "sessionId": "s"}
    rows = [
        common | {"event": "queued", "severity": "nit", "note": "Look."},
        common | {"event": "delivered", "count": 1},
    ]
    path = user.home / "history.jsonl"
    for _ in range(rounds):
        path.write_bytes(b"\n".join(mutate_json(row, random) for row in rows * 3))
        for old in old_history.read(path, REDACTOR.redact).notes:
            assert old.note.model_dump_json()
            assert old.session.encode()


def test_spool_files(user, random, rounds):
    header = wire.pack("01767225600000000000-ab", "zcode", "Stop", "ZCODE_ADVISOR_MODEL=m").decode()
    path = user.write(".zcode/advisor/run/spool/1.event", "")
    for _ in range(rounds):
        frames = wire.frame(wire.HOOK, mutate_text(header, random).encode()) + wire.frame(wire.PAYLOAD, b"{}")
        path.write_bytes(frames[: random.choice([None, random.randrange(len(frames))])])
        for event in spool.pending():
            event.discard()
        assert not spool.has_pending()
