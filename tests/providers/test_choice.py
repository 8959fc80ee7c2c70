import pytest

from companion.core.messages import Message, UserError
from companion.providers.catalogue import Catalogue, Excluded, load_catalogue
from companion.providers.choice import choose, environment_provider, warnings
from companion.providers.provider import Provider
from tests.support.models import KEY

URL = "https://llm.example/v1"
CATALOGUE = Catalogue(
    usable=tuple(
        Provider(name, title, "openai", URL, KEY, models=models)
        for name, title, models in [("a", "Acme", ("a1", "a2")), ("b", "Twin", ("B1",)), ("c", "Twin", ())]
    ),
    excluded=(Excluded("off", "Off", Message("it is turned off", "已停用")),),
)


def pair(url=URL, key=KEY, protocol=""):
    return {"ZCODE_ADVISOR_BASE_URL": url, "ZCODE_ADVISOR_API_KEY": key, "ZCODE_ADVISOR_PROTOCOL": protocol}


@pytest.mark.parametrize(
    ("env", "provider", "model", "expected"),
    [
        ({}, "", " ", None),
        ({"ZAI_API_KEY": KEY}, "", "", None),
        (pair("", "your-api-key"), "", "", None),
        ({}, "Auto", "", ("a", "a1")),
        ({}, "", "b1", ("b", "b1")),
        ({}, "auto", "unlisted", ("a", "unlisted")),
        ({}, " acme ", "B1", ("a", "B1")),
        ({}, "b", "", ("b", "B1")),
        (pair(), "off", "m", ("env", "m")),
    ],
)
def test_choices(env, provider, model, expected):
    target = choose(CATALOGUE, env, ["ZAI_API_KEY"], provider, model)
    assert (target and (target.provider.id, target.model)) == expected


@pytest.mark.parametrize(
    ("env", "provider", "code", "words"),
    [
        ({}, "off", "provider_unusable", "turned off"),
        ({}, "gone", "provider_missing", "gone"),
        ({}, "Twin", "provider_ambiguous", "b, c"),
        ({}, "c", "model_missing", "Twin"),
        (pair(), "a", "model_missing", "llm.example"),
        (pair(url=""), "a", "env_incomplete", "but ZCODE_ADVISOR_BASE_URL"),
        (pair(key="<key>"), "a", "env_incomplete", "but ZCODE_ADVISOR_API_KEY"),
        (pair(url="llm.example"), "a", "provider_unusable", "URL"),
        (pair(protocol="gemini"), "a", "protocol_invalid", "gemini"),
        (pair(f"{URL}/messages", protocol="openai"), "a", "protocol_invalid", "openai"),
    ],
)
def test_an_unusable_choice_is_never_replaced(env, provider, code, words):
    with pytest.raises(UserError, match=words) as caught:
        choose(CATALOGUE, env, [], provider, "")
    assert caught.value.problem.code == code
    assert caught.value.problem.remedy


def test_a_broken_file_is_named_as_the_cause(user):
    with pytest.raises(UserError, match="no usable"):
        choose(load_catalogue({}), {}, [], "auto", "")
    user.write(".zcode/v2/provider_config.json", "{")
    with pytest.raises(UserError, match="provider_config"):
        choose(load_catalogue({}), {}, [], "acme", "")


@pytest.mark.parametrize(
    ("url", "named", "protocol"),
    [
        (URL, "", "openai"),
        (f'"{URL}" ', " Responses", "responses"),
        (f"{URL}/responses/?v=1", "", "responses"),
        (f"{URL}/messages", "", "anthropic"),
        ("https://llm.example/anthropic", "", "anthropic"),
    ],
)
def test_the_protocol_of_the_pair(url, named, protocol):
    assert environment_provider(pair(url, protocol=named), []).protocol == protocol


def test_the_pair_takes_the_first_real_key_and_the_proxy_of_zcode(user):
    user.write(".zcode/v2/setting.json", {"httpProxy": "http://proxy.example"})
    provider = environment_provider(pair(key="") | {"A": "changeme", "B": "ollama", "C": KEY}, ["A", "B", "C"])
    assert (provider.api_key, provider.key_variable, provider.network.proxy) == ("ollama", "B", "http://proxy.example")


@pytest.mark.parametrize(
    ("env", "codes"),
    [
        (pair(), []),
        (pair("http://localhost:8080"), []),
        (pair("http://[::1]:8080"), []),
        (pair("http://localhost.example"), ["plain_http"]),
        (pair("https://api.z.ai/api/paas/v4", "") | {"ZAI_API_KEY": KEY}, []),
        (pair("https://notz.ai", "") | {"ZAI_API_KEY": KEY}, ["shared_key"]),
        (pair("http://llm.example") | {"OPENAI_API_KEY": KEY}, ["plain_http", "shared_key"]),
    ],
)
def test_warnings(env, codes):
    assert [problem.code for problem in warnings(choose(CATALOGUE, env, ["ZAI_API_KEY"], "", "m"))] == codes
