import json
import os
import time

import pytest

from companion.core.redaction import Redactor
from companion.council import tools
from companion.council.project import Project
from companion.providers.conversation import ToolCall

HIDDEN = "unrecognisable"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
PRIVATE = [".env", ".env.local", "api/.ENV", "prod.env", "tls/server.key", "cert.pem", "id_ed25519", ".ssh/config"]
PRIVATE += [".npmrc", "credentials.json", ".git/config", "secrets.yaml", "closed/plan.txt"]


@pytest.fixture
def use(user):
    for name in ["../outside.txt", "../project-twin/a.txt", *PRIVATE]:
        user.write(f"project/{name}", HIDDEN)
    user.write("project/src/cart.py", "def total():\n    return 90\n")
    user.write("project/src/app/[id]/页面.tsx", "// 总价")
    user.write("project/node_modules/left/index.js", "total")
    (user.project / "link.txt").symlink_to(user.home / "outside.txt")
    (user.project / "up").symlink_to(user.home)
    (user.project / "harmless.txt").symlink_to(".env")
    (user.project / "loop").symlink_to("loop")
    (user.project / "src/again").symlink_to(user.project)
    toolbox = tools.Toolbox(Project(user.project, lambda path: "closed" in path.split(os.sep)), Redactor())

    def use(name, raw=None, **arguments):
        return toolbox.run(ToolCall(id="1", name=name, arguments=raw or json.dumps(arguments)))

    return use


@pytest.mark.parametrize("tool", ["read", "grep"])
@pytest.mark.parametrize(
    ("path", "why"),
    [
        *((name, "private") for name in [*PRIVATE, "harmless.txt", "src/../.env", ".env.", ".env::$DATA"]),
        *((name, "outside") for name in ["../outside.txt", "..\\outside.txt", "src/../../outside.txt", "a\0b"]),
        *((name, "outside") for name in ["{home}/outside.txt", "../project-twin/a.txt", "link.txt", "up/outside.txt"]),
        *((name, "no such") for name in ["~/outside.txt", "loop", "https://example.com/a"]),
    ],
)
def test_refused_paths(use, user, tool, path, why):
    result = use(tool, path=path.format(home=user.home), pattern=".")
    assert (result.is_error, why in result.text, HIDDEN in result.text) == (True, True, False)


def test_searches_pass_over_what_is_refused(use):
    assert use("grep", pattern=HIDDEN).text == "Nothing was found."
    assert use("glob", pattern="**").text.split("\n") == ["src/cart.py", "src/app/[id]/页面.tsx"]


@pytest.mark.parametrize(
    ("name", "arguments", "why"),
    [
        ("write", '{"path": "a", "content": "b"}', "only tools"),
        ("bash", '{"command": "ls"}', "only tools"),
        ("fetch", '{"url": "https://example.com"}', "only tools"),
        ("glob", '{"pattern": "../*"}', "stay inside"),
        ("glob", '{"pattern": "/*"}', "stay inside"),
        ("read", '{"path": ', "Invalid JSON"),
        ("read", "[]", "arguments"),
        ("read", "{}", "missing"),
        ("read", '{"path": "src"}', "folder"),
        ("read", '{"path": "src/cart.py", "offset": 9}', "2 lines"),
        ("grep", '{"pattern": "(a)\\\\1"}', "RE2"),
        ("grep", '{"pattern": "(a{1000}){1000}"}', "too large"),
        ("grep", '{"pattern": "\\\\pL{20}"}', "too large"),
        ("grep", json.dumps({"pattern": "a" * 501}), "500"),
    ],
)
def test_refused_calls(use, name, arguments, why):
    result = use(name, arguments)
    assert (result.is_error, why in result.text) == (True, True)


@pytest.mark.parametrize(
    ("name", "arguments", "text"),
    [
        ("read", {"path": "src/cart.py"}, "1\tdef total():\n2\t    return 90"),
        ("Read", {"path": ".\\src\\cart.py", "offset": "2", "limit": None}, "2\t    return 90"),
        ("read", {"path": "src/again/src/cart.py", "limit": 1}, "1\tdef total():"),
        ("grep", {"pattern": r"^\s+return \d+$"}, "src/cart.py:2:     return 90"),
        ("grep", {"pattern": "(?i)TOTAL|总.", "glob": "*.{ts,tsx}"}, "src/app/[id]/页面.tsx:1: // 总价"),
        ("grep", {"pattern": "total", "path": "node_modules"}, "node_modules/left/index.js:1: total"),
        ("glob", {"pattern": "src/*.py"}, "src/cart.py"),
        ("glob", {"pattern": "./**/[a-c]ar?.py"}, "src/cart.py"),
        ("glob", {"pattern": "src/app/[id]/*"}, "src/app/[id]/页面.tsx"),
    ],
)
def test_results(use, name, arguments, text):
    assert use(name, **arguments).text == text


def test_a_project_behind_a_link_can_be_read_by_either_spelling(user):
    user.write("project/a.txt", "a")
    (alias := user.home / "alias").symlink_to(user.project)
    assert Project(alias).locate(str(alias / "a.txt")) == Project(alias).locate(str(user.project / "a.txt"))


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (b"\xef\xbb\xbfone\r\ntwo\r\n", "1\tone\n2\ttwo"),
        (b"a\0b", "Refused: the file is not UTF-8 text."),
        (b"a" * (2 * 2**20 + 1), "Refused: the file is larger than 2 MB."),
    ],
    ids=["windows", "binary", "large"],
)
def test_kinds_of_file(use, user, content, text):
    (user.project / "file").write_bytes(content)
    assert use("read", path="file").text == text


def test_a_pipe_is_not_opened(use, user):
    os.mkfifo(user.project / "pipe")
    assert use("read", path="pipe").is_error
    assert use("grep", pattern="return").text == "src/cart.py:2:     return 90"


def test_secrets_are_hidden_and_cannot_be_guessed(use, user):
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n" * 3
    marks = [f"-----{edge} PRIVATE KEY-----" for edge in ("BEGIN", "END")]
    user.write("project/setup.txt", f"{marks[0]}\n{body}{marks[1]}\nuse {TOKEN}\n")
    assert use("read", path="setup.txt", offset=3).text == "3\t\n4\t\n5\t\n6\tuse [REDACTED:token]"
    assert use("grep", pattern="^use").text == "setup.txt:6: use [REDACTED:token]"
    assert use("grep", pattern="ghp_a1|MIIE").text == "Nothing was found."


@pytest.mark.parametrize("call", [{"name": "read"}, {"name": "grep", "pattern": "x"}])
def test_results_are_bounded(use, user, call):
    user.write("project/long.txt", ("x" * 3000 + "\n") * 200)
    text = use(**call, path="long.txt").text
    assert (len(text) < 12_100, text.endswith("there is more …]")) == (True, True)


def test_a_pattern_that_backtracks_elsewhere_is_harmless(use, user):
    user.write("project/a.txt", ("a" * 3000 + "!\n") * 500)
    began = time.monotonic()
    assert use("grep", pattern="^(a+)+$").text == "Nothing was found."
    assert use("glob", pattern="*a" * 40 + "b").text == "Nothing was found."
    assert time.monotonic() - began < tools.SEARCH_SECONDS


def test_a_search_ends_at_its_deadline(use, monkeypatch):
    monkeypatch.setattr(tools, "SEARCH_SECONDS", -1)
    assert "narrow the search" in use("grep", pattern="total").text
