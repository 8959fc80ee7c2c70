import ssl
import subprocess

import pytest

from companion.providers.provider import Network
from tests.providers.calls import call, failure, target
from tests.support.machine import program
from tests.support.models import KEY, Reply, ScriptedModel


@pytest.fixture
def other():
    with ScriptedModel() as server:
        yield server


@pytest.mark.parametrize(
    ("protocol", "base", "path"),
    [
        ("openai", "", "/chat/completions"),
        ("openai", "/api/v4//", "/api/v4/chat/completions"),
        ("openai", "/d/chat/completions?api-version=1", "/d/chat/completions?api-version=1"),
        ("responses", "/v1", "/v1/responses"),
        ("anthropic", "/anthropic", "/anthropic/v1/messages"),
        ("anthropic", "/v1/", "/v1/messages"),
        ("anthropic", "/custom/messages", "/custom/messages"),
    ],
)
async def test_path_and_key(client, model, protocol, base, path):
    await call(client, target(model, protocol, base_url=model.origin + base))
    (sent,) = model.requests
    assert (sent.path, sent.headers["Authorization"]) == (path, f"Bearer {KEY}")
    assert sent.headers["x-api-key"] == (KEY if protocol == "anthropic" else None)


async def test_custom_headers_win(client, model):
    await call(client, target(model, headers={"AUTHORIZATION": "Token mine", "X-Team": "a"}))
    headers = model.requests[0].headers
    assert (headers.get_all("Authorization"), headers["X-Team"]) == (["Token mine"], "a")


@pytest.mark.parametrize("status", [302, 307, 308])
async def test_no_redirect_is_followed(client, model, other, status):
    model.script(Reply(status=status, headers={"Location": f"{other.url}/chat/completions"}))
    error = await failure(client, target(model))
    assert error.reason == f"llm_http_{status}"
    assert "redirect" in error.message.en
    assert other.requests == other.lookups == []


async def test_the_usual_proxy_variables_are_ignored(client, model, other, monkeypatch):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, other.origin)
    await call(client, target(model))
    assert (len(model.requests), other.requests) == (1, [])


@pytest.mark.parametrize(
    ("no_proxy", "proxied"), [("", True), ("*.corp", True), ("*.corp; 127.0.0.1", False), ("corp,*", False)]
)
async def test_the_proxy_of_zcode_is_used(client, model, other, no_proxy, proxied):
    await call(client, target(model, network=Network(other.origin, no_proxy)))
    assert [sent.path for sent in other.requests] == [f"{model.url}/chat/completions"] * proxied
    assert len(model.requests) == (not proxied)


async def test_a_socks_proxy_is_refused_not_bypassed(client, model, other):
    error = await failure(client, target(model, network=Network(other.origin.replace("http", "socks5"))))
    assert "proxy" in error.message.en
    assert model.requests == []


async def test_a_failing_proxy_does_not_give_its_password_away(client, model, other):
    proxy = other.origin.replace("://", "://me:hunter2@")  # it answers CONNECT with 501
    where = target(model, base_url=model.url.replace("http", "https"), network=Network(proxy))
    error = await failure(client, where, calls=1)
    assert (error.cause, "501" in error.message.en, "hunter2" in str(error.message)) == ("network", True, False)


async def test_a_dropped_connection_is_retried(client, model):
    model.script(Reply(raw=b"{", headers={"Content-Length": "999"}), "ok")
    assert (await call(client, target(model))).text == "ok"


async def test_a_private_ca_is_trusted_only_when_named(client, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "证书.pem"
    arguments = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    arguments += " -addext extendedKeyUsage=serverAuth"
    subprocess.run(  # noqa: ASYNC221
        [program("openssl"), *arguments.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with ScriptedModel("ok", tls=tls) as server:
        assert (await call(client, target(server, network=Network(ca_file=str(certificate))))).text == "ok"
        untrusted = await failure(client, target(server))
        unreadable = await failure(client, target(server, network=Network(ca_file=str(key))))
    assert (untrusted.cause, len(server.requests)) == ("network", 1)
    assert "certificate" in untrusted.message.en.lower()
    assert "key.pem" in unreadable.message.en
