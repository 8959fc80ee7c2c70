"""Which provider and model the settings name, and what is risky about that choice."""

import ipaddress
from collections.abc import Mapping, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from companion.core.messages import Message, Problem, UserError
from companion.core.text import one_line
from companion.providers.catalogue import Catalogue, Excluded, load_network
from companion.providers.provider import PATHS, Network, Protocol, Provider, Target, is_placeholder

__all__ = ["ENVIRONMENT_ID", "Target", "choose", "environment_provider", "warnings"]

ENVIRONMENT_ID = "env"

_URL, _KEY, _PROTOCOL = (f"ZCODE_ADVISOR_{name}" for name in ("BASE_URL", "API_KEY", "PROTOCOL"))

# Variables that other tools read too, with the domains that their keys belong to.
_VENDORS = {
    **dict.fromkeys(
        ("ZAI_API_KEY", "Z_AI_API_KEY", "ZHIPU_API_KEY", "ZHIPUAI_API_KEY", "BIGMODEL_API_KEY", "GLM_API_KEY"),
        ("z.ai", "bigmodel.cn"),
    ),
    "ANTHROPIC_API_KEY": ("anthropic.com",),
    "DASHSCOPE_API_KEY": ("aliyuncs.com",),
    "DEEPSEEK_API_KEY": ("deepseek.com",),
    "GEMINI_API_KEY": ("googleapis.com",),
    "MINIMAX_API_KEY": ("minimax.io", "minimax.cn", "minimaxi.com"),
    "MOONSHOT_API_KEY": ("moonshot.cn", "moonshot.ai", "kimi.com"),
    "OPENAI_API_KEY": ("openai.com",),
    "OPENROUTER_API_KEY": ("openrouter.ai",),
}

_HALF_A_PAIR = Message(
    "{present} is set, but {absent} is empty or a placeholder.", "已设置 {present}，但 {absent} 为空或只是占位符。"
)
_SET_BOTH = Message(f"Set both {_URL} and {_KEY}, or neither.", f"请同时设置 {_URL} 和 {_KEY}，或两者都不设置。")
_NO_PAIR = Message(
    f"The reviewer is the endpoint in {_URL}, which is not set here.", f"审查模型来自 {_URL}，但这里没有设置该变量。"
)
_SET_PAIR = Message(
    f"Start the host with {_URL} and {_KEY} set, or run `zcode-advisor setup` to pick a provider.",
    f"请在启动宿主时设置 {_URL} 和 {_KEY}，或运行 `zcode-advisor setup` 选择供应商。",
)
_BAD_PROTOCOL = Message(
    f"{_PROTOCOL} is `{{value}}`, which is unknown or does not match the end of {_URL}.",
    f"{_PROTOCOL} 的值 `{{value}}` 无法识别，或与 {_URL} 的结尾不符。",
)
_SET_PROTOCOL = Message("Use `openai`, `responses` or `anthropic`.", "请使用 `openai`、`responses` 或 `anthropic`。")
_CORRECT_PAIR = Message(f"Correct {_URL} or {_KEY}.", f"请修正 {_URL} 或 {_KEY}。")
_UNUSABLE = Message("The provider {name} can't be used: {reason}.", "无法使用供应商 {name}：{reason}。")
_UNKNOWN = Message("ZCode has no provider called {name}.", "ZCode 中没有名为 {name} 的供应商。")
_AMBIGUOUS = Message("Several providers are called {name}: {ids}.", "有多个供应商都叫 {name}：{ids}。")
_PICK = Message(
    "Run `zcode-advisor providers --all` to see them all, and `zcode-advisor setup` to pick one.",
    "运行 `zcode-advisor providers --all` 查看全部供应商，再用 `zcode-advisor setup` 选择。",
)
_NONE_USABLE = Message("ZCode has no usable third-party provider.", "ZCode 中没有可用的第三方供应商。")
_ADD_ONE = Message(
    f"Add one in ZCode's model settings, or set {_URL} and {_KEY}. Then run `zcode-advisor setup`.",
    f"请在 ZCode 的模型设置中添加，或设置 {_URL} 和 {_KEY}，然后运行 `zcode-advisor setup`。",
)
_NO_MODEL = Message("No model is chosen, and {name} lists none.", "尚未选择模型，{name} 也没有列出任何模型。")
_NAME_A_MODEL = Message(
    "Run `zcode-advisor setup` to pick one, or set ZCODE_ADVISOR_MODEL.",
    "请运行 `zcode-advisor setup` 选择模型，或设置 ZCODE_ADVISOR_MODEL。",
)
_PLAIN_HTTP = Message(
    "Transcripts and the key go to {host} unencrypted, over http://.", "会话内容和密钥将通过 http:// 明文发往 {host}。"
)
_USE_HTTPS = Message("Use the provider's https:// address.", "请改用该供应商的 https:// 地址。")
_SHARED_KEY = Message(
    "The key in {variable} goes to {host}, which is not its vendor's host.",
    "{variable} 中的密钥将发往 {host}，而这不是该厂商的域名。",
)
_USE_OWN_KEY = Message(
    f"Unless you mean that, put this endpoint's own key in {_KEY}.",
    f"若非有意如此，请在 {_KEY} 中填写该端点自己的密钥。",
)


def choose(
    catalogue: Catalogue, env: Mapping[str, str], api_key_env: Sequence[str], provider: str, model: str
) -> Target | None:
    """None if the user has chosen nothing. A choice that can't be used is an error, never replaced by another."""
    provider, model = provider.strip(), model.strip()
    chosen = environment_provider(env, api_key_env, catalogue.network)
    if chosen is None:
        if not provider and not model:
            return None
        chosen = _automatic(catalogue, model) if provider.lower() in ("", "auto") else _named(catalogue, provider)
    if not model and not chosen.models:
        raise UserError("model_missing", _NO_MODEL.format(name=chosen.name), _NAME_A_MODEL)
    return Target(chosen, model or chosen.models[0])


def environment_provider(
    env: Mapping[str, str], api_key_env: Sequence[str], network: Network | None = None
) -> Provider | None:
    url = _value(env, _URL)
    holder = next((name for name in (_KEY, *api_key_env) if not is_placeholder(_value(env, name))), None)
    if not url and holder != _KEY:
        return None
    if not url or not holder:
        present, absent = (_URL, _KEY) if url else (_KEY, _URL)
        raise UserError("env_incomplete", _HALF_A_PAIR.format(present=present, absent=absent), _SET_BOTH)
    key = _value(env, holder)
    provider = Provider(
        id=ENVIRONMENT_ID,
        name=_URL,
        protocol=_protocol(_value(env, _PROTOCOL).lower(), url),
        base_url=url,
        api_key=key,
        key_variable=next((name for name in _VENDORS if _value(env, name) == key), holder),
    )
    if fault := provider.fault:
        raise UserError("provider_unusable", _UNUSABLE.format(name=_URL, reason=fault), _CORRECT_PAIR)
    return replace(provider, name=provider.host, network=network or load_network(env))


def warnings(target: Target) -> list[Problem]:
    provider, host = target.provider, target.provider.host
    found = []
    if urlsplit(provider.base_url).scheme == "http" and not _is_this_machine(host):
        found.append(Problem("plain_http", _PLAIN_HTTP.format(host=host), _USE_HTTPS))
    domains = _VENDORS.get(provider.key_variable)
    if domains and not any(f".{host}".endswith(f".{domain}") for domain in domains):
        found.append(Problem("shared_key", _SHARED_KEY.format(variable=provider.key_variable, host=host), _USE_OWN_KEY))
    return found


def _automatic(catalogue: Catalogue, model: str) -> Provider:
    if not catalogue.usable:
        raise _missing(catalogue, _NONE_USABLE, _ADD_ONE)
    listing = (provider for provider in catalogue.usable if model.casefold() in map(str.casefold, provider.models))
    return next(listing, catalogue.usable[0])


def _named(catalogue: Catalogue, name: str) -> Provider:
    everyone: list[Provider | Excluded] = [*catalogue.usable, *catalogue.excluded]
    matches = [entry for entry in everyone if entry.id == name] or [
        entry for entry in everyone if name.casefold() in (entry.id.casefold(), entry.name.casefold())
    ]
    match matches:
        case [] if name == ENVIRONMENT_ID:
            raise UserError("env_incomplete", _NO_PAIR, _SET_PAIR)
        case []:
            raise _missing(catalogue, _UNKNOWN.format(name=one_line(name)), _PICK)
        case [Provider() as provider]:
            return provider
        case [Excluded() as excluded]:
            raise UserError("provider_unusable", _UNUSABLE.format(name=excluded.name, reason=excluded.reason), _PICK)
    ids = one_line(", ".join(entry.id for entry in matches))
    raise UserError("provider_ambiguous", _AMBIGUOUS.format(name=one_line(name), ids=ids), _PICK)


def _missing(catalogue: Catalogue, message: Message, remedy: Message) -> UserError:
    """If a file could not be read and nothing was found, the file is the cause to name."""
    if catalogue.problems and not catalogue.usable:
        problem = catalogue.problems[-1]
        return UserError(problem.code, problem.message, problem.remedy)
    return UserError("provider_missing", message, remedy)


def _protocol(named: str, url: str) -> Protocol:
    address = url.partition("?")[0].rstrip("/")
    implied = next((protocol for protocol, path in PATHS.items() if address.endswith(path)), None)
    if not named:
        return implied or ("anthropic" if "/anthropic/" in f"{address}/" or ".anthropic.com" in address else "openai")
    for protocol in PATHS:
        if protocol == named and implied in (None, protocol):
            return protocol
    raise UserError("protocol_invalid", _BAD_PROTOCOL.format(value=one_line(named)), _SET_PROTOCOL)


def _value(env: Mapping[str, str], name: str) -> str:
    """cmd.exe keeps the quotes of `set NAME="value"`."""
    return env.get(name, "").strip().strip("\"'")


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified
