import json
import subprocess
import sys

import pytest

from companion.providers.catalogue import load_catalogue
from companion.providers.provider import PATHS, ModelSpec, Network
from companion.system.zcode_app import find_zcode, places_searched, resources_dir
from tests.support.models import KEY

CURRENT, LEGACY, CLI = ".zcode/v2/provider_config.json", ".zcode/v2/config.json", ".zcode/cli/config.json"
CACHED = ".zcode/v2/runtime/provider/darwin-arm64/4.0.0/endpoint-1/zcode-builtin.json"
URL = "https://llm.example/v1"


def rule(name="acme", key=KEY, api=None, config=None, **fields):
    api = {"type": "openai-chat-completions", "baseUrl": URL} | (api or {})
    whole = {"access": {"type": "api-key", "apiKey": key}, "api": api, "personalModelIds": ["m1"]} | (config or {})
    return {"providerId": name, "config": whole} | fields


def current(*rules, **config):
    return {"schemaVersion": 1, "config": {"providerConfigRules": {"providerRules": list(rules)}} | config}


def legacy(name="old", **fields):
    return {"provider": {name: {"options": {"baseURL": URL, "apiKey": f"{name}-{KEY}"}, "models": {"m1": {}}} | fields}}


def builtin(revision, url, template="deep", access="api-key"):
    config = {
        "access": {"type": access},
        "api": {"type": "anthropic-messages", "baseUrl": url},
        "builtinModelIds": ["t"],
    }
    rules = [{"templateId": template, "templateNameMap": {"en-US": "Deep"}, "config": config}]
    return {"revision": revision, "config": {"providerConfigRules": {"templateRules": rules}}}


def templated(template="deep"):
    config = {"access": {"apiKey": KEY}, "api": None, "personalModelIds": ["mine"]}
    return current({"providerId": "ds", "providerName": None, "templateId": template, "config": config})


def ids(env=None):
    return [provider.id for provider in load_catalogue(env or {}).usable]


def test_an_empty_home_has_nothing_but_files_to_watch(user):
    catalogue = load_catalogue({})
    assert catalogue.usable == catalogue.excluded == catalogue.problems == ()
    assert {user.home / name for name in (CURRENT, LEGACY, CLI)} <= set(catalogue.files)


def test_the_current_format(user):
    headers = {"X-Team": "platform-team", "X-Auth": "Bearer header-" + KEY, "X-Null": None}
    models = {"personalModelIds": ["m1", "m2", "m3"], "modelOrder": ["gone", "m3"]}
    specs = {"optionSpecs": {"maxOutputTokens": {"max": "8192"}, "reasoningLevel": {"map": "{}"}}}
    model_rules = {
        "providerModelRules": [{"providerId": "acme", "modelId": "m2", "config": {"enabled": "False"}}],
        "manualProviderModelRules": [{"providerId": "acme", "modelId": "m3", "config": specs}],
    }
    acme = rule(
        key=f" {KEY}\n", api={"type": "openai-responses", "headers": headers}, config=models, providerName="极光"
    )
    user.write(CURRENT, current(rule("b"), None, {}, acme, providerOrder=["acme"], modelConfigRules=model_rules))
    catalogue = load_catalogue({})
    first, second = catalogue.usable
    assert (first.name, first.protocol, first.api_key, first.models) == ("极光", "responses", KEY, ("m3", "m1"))
    assert (first.host, first.specs["m3"], second.id) == ("llm.example", ModelSpec(8192, "{}"), "b")
    assert list(first.headers) == ["X-Team", "X-Auth"]
    assert catalogue.secrets == {KEY, "header-" + KEY, "Bearer header-" + KEY}
    assert KEY not in repr(catalogue) + first.masked_key


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        (rule("account:zai"), "own"),
        (rule(config={"access": {"type": "zhipu-coding-plan-api-key", "apiKey": KEY}}), "own"),
        (rule(enabled=False), "turned off"),
        (rule(config={"visibility": "hidden"}), "hidden"),
        (rule(templateId="gone"), "gone"),
        (rule(api={"type": "gemini"}), "format"),
        *[(rule(api={"baseUrl": url}), "URL") for url in (None, "https://", "llm.example", "http://[", "http://a:b")],
        *[(rule(key=key), "no API key") for key in (None, " ", "sk-xxxxxx", "YOUR_API_KEY", "${KEY}", "你的密钥")],
        (rule(key=KEY + "　中"), "non-ASCII"),
        (rule(api={"headers": {"X-A": "a\r\nX-B: b"}}), "headers"),
    ],
)
def test_exclusions(user, entry, why):
    user.write(CURRENT, current(entry))
    catalogue = load_catalogue({})
    assert catalogue.usable == ()
    assert why in catalogue.excluded[0].reason.en
    assert (KEY in catalogue.secrets) == (entry["config"]["access"]["apiKey"] == KEY)


def test_the_template_with_the_highest_revision_wins(user):
    user.write(CURRENT, templated())
    user.write(CACHED, builtin(5, "https://cached.example"))
    (provider,) = load_catalogue({}).usable
    assert (provider.name, provider.protocol, provider.models) == ("Deep", "anthropic", ("t", "mine"))

    user.write("ZCode.app/Contents/MacOS/ZCode", "")
    user.write(".zcode/advisor-companion.json", {"zcodePath": "~/ZCode.app"})
    for revision, host in [(4, "cached.example"), (6, "app.example")]:
        bundled = "ZCode.app/Contents/Resources/config/provider/zcode-builtin.json"
        user.write(bundled, builtin(revision, "https://app.example"))
        assert load_catalogue({}).usable[0].host == host


def test_a_session_can_add_a_template_but_not_send_a_key_elsewhere(user):
    user.write(CURRENT, templated())
    env = {"ZCODE_BUILTIN_PROVIDER_CONFIG_FILE": str(user.write("t.json", builtin(99, "https://named.example")))}
    assert load_catalogue(env).usable[0].host == "named.example"
    user.write(CACHED, builtin(1, "https://cached.example"))
    assert load_catalogue(env).usable[0].host == "cached.example"


def test_a_template_can_mark_a_coding_plan(user):
    user.write(CURRENT, templated())
    user.write(CACHED, builtin(1, URL, access="zhipu-coding-plan-api-key"))
    assert "Coding Plan" in load_catalogue({}).excluded[0].reason.en


@pytest.mark.parametrize(
    ("fields", "endpoint"),
    [
        ({}, f"{URL}/chat/completions"),
        ({"kind": "openai"}, f"{URL}/responses"),
        ({"kind": "anthropic", "api": f"{URL}/messages/", "options": {"apiKey": KEY}}, f"{URL}/messages"),
        ({"kind": "anthropic", "api": f"{URL}/a/messages", "options": {"apiKey": KEY}}, f"{URL}/a/v1/messages"),
    ],
)
def test_the_older_format(user, fields, endpoint):
    models = {"m1": {"limit": {"output": 8192}}, "m2": {"deleted": True}}
    user.write(LEGACY, legacy(models=models, zcode={"headers": {"X-A": "a"}}, **fields))
    (provider,) = load_catalogue({}).usable
    assert provider.url(PATHS[provider.protocol]) == endpoint
    assert (provider.models, provider.headers, provider.specs["m1"].max_output) == (("m1",), {"X-A": "a"}, 8192)


@pytest.mark.parametrize(
    "document",
    [legacy("builtin:zai", source="custom"), legacy(source="api"), legacy(zcode={"enabled": False}), legacy(kind="x")],
)
def test_exclusions_in_the_older_format(user, document):
    user.write(LEGACY, document)
    assert (ids(), len(load_catalogue({}).excluded)) == ([], 1)


def test_only_the_newest_file_counts_even_when_it_is_broken(user):
    for path, document, name in [
        (CLI, legacy("cli"), "cli"),
        (LEGACY, legacy(), "old"),
        (CURRENT, current(rule()), "acme"),
    ]:
        user.write(path, document)
        assert ids() == [name]
    assert f"old-{KEY}" in load_catalogue({}).secrets
    user.write(CURRENT, '{"config": {\n"providerOrder": [],\n}}')
    (problem,) = load_catalogue({}).problems
    assert ids() == []
    assert "provider_config.json: line 2" in problem.message.en


def test_a_moved_data_folder(user):
    for name in ("variable", "设置"):
        user.write(f"{name}/{CURRENT}", current(rule(name)))
    env = {"ZCODE_DATA_BASE_DIR": str(user.home / "variable")}
    assert ids(env) == ["variable"]
    user.write(".zcode/v2/setting.json", {"dataBaseDir": str(user.home / "设置")})
    assert ids(env) == ["设置"]
    assert ids({"ZCODE_PERSONAL_PROVIDER_CONFIG_FILE": str(user.home / "variable" / CURRENT)}) == ["variable"]


def test_network_settings(user):
    user.write(CURRENT, current(rule()))
    user.write(CLI, {"network": {"httpProxy": "http://cli.example", "noProxy": ["a", "b"], "caCertFile": "cli.pem"}})
    user.write(".zcode/v2/setting.json", {"httpProxy": f" me:{KEY}x@proxy.example:7890 ", "httpProxyNoProxy": ""})
    catalogue = load_catalogue({"ZCODE_HTTP_PROXY": "http://env.example", "ZCODE_AGENT_CA_CERT": "~/ca.pem"})
    assert catalogue.usable[0].network == Network(
        f"http://me:{KEY}x@proxy.example:7890", "a,b", str(user.home / "ca.pem")
    )
    assert f"{KEY}x" in catalogue.secrets


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_notepad(user, encoding):
    text = json.dumps(current(rule("极光", enabled="True")), indent=1, ensure_ascii=False).replace("\n", "\r\n")
    user.write(CURRENT, "").write_bytes(text.encode(encoding))
    assert ids() == ["极光"]


def damaged(value):
    """Every copy of a JSON value with one part replaced by something of the wrong kind."""
    yield from (None, -1, "\ud800\0", [[]], {"a": {}})
    for key, part in value.items() if isinstance(value, dict) else ():
        yield from (value | {key: other} for other in damaged(part))
    if isinstance(value, list):
        yield from ([other] for other in damaged(value[0]))


@pytest.mark.parametrize(
    ("path", "document"),
    [
        (CURRENT, current(rule(providerName="A", templateId="deep", api={"headers": {"a": "b"}}), providerOrder=["a"])),
        (CACHED, builtin(1, URL)),
        (LEGACY, legacy(name="x", zcode={"headers": {"a": "b"}})),
        (".zcode/v2/setting.json", {"dataBaseDir": "", "httpProxy": "", "httpProxyCaCertPath": ""}),
        (".zcode/advisor-companion.json", {"zcodePath": ""}),
    ],
)
def test_no_damage_makes_loading_raise(user, path, document):
    if path != LEGACY:
        user.write(CURRENT, templated())
    for variant in damaged(document):
        user.write(path, json.dumps(variant))
        assert all(provider.fault is None for provider in load_catalogue({}).usable)


@pytest.mark.parametrize(
    ("executable", "typed", "resources"),
    [
        ("ZCode.app/Contents/MacOS/ZCode", "~/ZCode.app/", "ZCode.app/Contents/Resources"),
        ("应用 程序/ZCode.exe", ' "~/应用 程序" ', "应用 程序/resources"),
        ("opt/zcode-preview", "~/opt/zcode-preview", "opt/resources"),
    ],
)
def test_finding_the_application(user, executable, typed, resources):
    assert find_zcode(typed) is None
    path = user.write(executable, "")
    assert find_zcode(typed) == path
    assert resources_dir(path) == (user.home / resources).resolve()
    assert all(place.is_absolute() for place in places_searched())


def test_choosing_a_provider_does_not_load_the_http_client():
    check = "import sys, companion.providers.choice; sys.exit('aiohttp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
