"""The real relay against a running server."""

import os
import signal
import socket
import stat
import subprocess
import threading
import time
from pathlib import Path

import pytest

from companion.system import paths
from companion.system.relay import wire
from companion.transport import client, deploy, spool
from companion.transport.address import address_file
from companion.transport.server import Server
from tests.support.user import eventually

both_transports = pytest.mark.parametrize("transport", ["unix", "loopback"], indirect=True)


@pytest.fixture
def transport(request, user):
    if request.param == "loopback":
        user.write("loopback", "")
    return request.param


def published_socket():
    place = wire.unpack(address_file().read_bytes())[0]
    family, address = (socket.AF_INET, ("127.0.0.1", int(place))) if place.isdigit() else (socket.AF_UNIX, place)
    return socket.socket(family), address


@both_transports
def test_event_arrives_and_reply_is_printed(install, transport):
    install.start()
    payload = "echo 你好".encode() + b"\r\n\x1a\xff"
    assert install.hook(payload, "Stop", env={"LC_ALL": "C"}) == payload
    [event] = install.notes("event")
    assert (event["host"], event["name"], event["via"]) == ("zcode", "Stop", "socket")
    assert event["at"] == pytest.approx(time.time(), abs=60)
    assert install.wait_for("printed")[0]["value"] is True
    assert wire.unpack(address_file().read_bytes())[0].isdigit() == (transport == "loopback")


def test_input_of_any_size_is_passed_on_or_flagged(install):
    install.start()
    for payload in (b"", b"\0\xfe garbage", b"x" * 20 * 2**20, b"x" * (wire.MAX_PAYLOAD_BYTES + 1)):
        assert install.hook(payload) == b""
    events = {event["id"]: (event["size"], event["oversized"]) for event in install.wait_for("event", 4)}
    assert list(events.values()) == [(0, False), (10, False), (20 * 2**20, False), (0, True)]


def test_only_heartbeats_extend_the_deadline(install):
    install.start()
    assert install.hook(b"think") == b"think"
    assert install.hook(b"hang") == b""
    assert [note["value"] for note in install.wait_for("printed", 2)] == [True, False]
    assert len(install.notes("event")) == 2  # it had a receipt, so it was not spooled


def test_handler_learns_that_the_hook_was_cancelled(install):
    install.start()
    with subprocess.Popen(deploy.hook_command("zcode", "Stop"), stdin=subprocess.PIPE) as hook:
        hook.stdin.write(b"think forever")
        hook.stdin.close()
        install.wait_for("event")
        hook.kill()
    assert install.wait_for("printed")[0]["value"] is False


def test_hook_ends_though_stdin_never_closes(install):
    with subprocess.Popen(deploy.hook_command("zcode", "Stop"), stdin=subprocess.PIPE) as hook:
        assert hook.wait(5) == 0


@pytest.mark.parametrize(("order", "routes"), [(b"no receipt", ["socket", "spool"]), (b"raise", ["spool"])])
def test_event_without_receipt_is_spooled_under_its_id(install, order, routes):
    install.start()
    install.hook(order)
    events = install.wait_for("event", len(routes))
    assert [event["via"] for event in events] == routes
    assert len({event["id"] for event in events}) == 1
    assert len(install.notes("launched")) == 1


def test_half_sent_event_holds_up_no_other(install):
    install.start()
    connection = wire.Connection(str(paths.advisor_home()), wire.Deadline(10))
    connection.send(wire.frame(wire.HOOK, b"1\0zcode\0Stop") + wire.frame(wire.PAYLOAD, b"x" * 10**7)[:-1])
    assert install.hook(b"echo") == b"echo"
    connection.close()
    assert len(install.notes("event")) == 1


@both_transports
def test_caller_without_the_secret_gets_nothing(install, transport):
    install.start()
    caller, address = published_socket()
    with caller:
        caller.connect(address)
        caller.sendall(b"0" * wire.SECRET_BYTES + wire.frame(wire.STOP))
        assert caller.recv(100) == b""
    assert client.running()


@both_transports
def test_program_at_a_stale_address_gets_no_payload(broken, user, transport):
    (user.home / "broken").unlink()
    os.kill(broken.start(), signal.SIGKILL)
    eventually(lambda: not client.running())
    user.write("broken", "")
    other, address = published_socket()
    if transport == "unix":
        os.unlink(address)
    other.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    heard = []

    def echo():
        with other.accept()[0] as connection:
            while data := connection.recv(2**16):
                heard.append(data)
                connection.sendall(data)

    with other:
        other.bind(address)
        other.listen()
        thread = threading.Thread(target=echo)
        thread.start()
        assert broken.hook(b"the transcript") == b""
        thread.join()
    assert len(b"".join(heard)) == wire.SECRET_BYTES
    assert [event.request.payload for event in spool.pending()] == [b"the transcript"]


@pytest.mark.parametrize("home", ["h", "很长的名字" * 12])
async def test_address_is_short_private_and_removed(tmp_path_factory, monkeypatch, home):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("t") / home))
    server = Server(None, None)
    await server.start()
    path = Path(wire.unpack(address_file().read_bytes())[0])
    assert path.is_socket()
    assert len(bytes(path)) <= 100
    assert [stat.S_IMODE(p.stat().st_mode) for p in (path.parent, address_file())] == [0o700, 0o600]
    await server.close()
    assert not path.exists()
    assert not address_file().exists()


def test_forwarded_variables_follow_the_settings_file_from_the_next_event(install, user):
    install.start()
    always = {"ZCODE_ADVISOR_MODEL": "模型=1", "CODEX_HOME": "/c", "ZCODE_SESSION_DB_PATH": "/d"}
    env = always | {"ONE": "1", "TWO": "2", "OPENAI_API_KEY": "3"}
    for content, names in [
        (b"{}", []),
        (b'{"apiKeyEnv": "ONE", "model": "TWO"}', ["ONE"]),
        (b'\xef\xbb\xbf{"apiKeyEnv" :\r\n[\r\n\t"ONE",\r\n"TWO"\r\n], "a": ["OPENAI_API_KEY"]}', ["ONE", "TWO"]),
        ('{"apiKeyEnv": ["TWO"]}'.encode("utf-16"), ["TWO"]),
        (b'{"apiKeyEnv": null, "model": "ONE"}', []),
        (rb'{"systemPrompt": "\"apiKeyEnv\": [\"ONE\"]"}', []),
        (b'["ONE"]', []),
    ]:
        paths.settings_file().write_bytes(content)
        install.hook(env=env)
        expected = always | {name: env[name] for name in names}
        assert install.notes("event")[-1]["env"] == expected == client.forwarded_env(user.env | env, names)
    env["ZCODE_ADVISOR_API_KEY_ENV"] = "ONE, TWO"
    install.hook(env=env)
    assert install.notes("event")[-1]["env"] == client.forwarded_env(env, [])
    assert {"ONE", "TWO"} < set(client.forwarded_env(env, []))


def test_usual_path_imports_no_python_module_but_the_relay(install):
    install.start()

    def imported(python, *arguments):
        log = subprocess.run([python, "-X", "importtime", *arguments], input="{}", capture_output=True, text=True)
        return {line.rpartition("|")[2].strip() for line in log.stderr.splitlines()}

    command = deploy.hook_command("zcode", "PostToolUse")
    assert imported(*command) - imported(command[0], "-I", "-S", "-c", "pass") == {"relay", "_socket"}
