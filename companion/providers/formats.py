"""ZCode's two formats of provider file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pydantic import AliasChoices, AliasPath, Field, NonNegativeInt, OnErrorOmit

from companion.core.messages import Message
from companion.core.text import one_line
from companion.providers.lenient import Json, Saved, Texts, dig, objects
from companion.providers.provider import PATHS, ModelSpec, Protocol, Provider

_API_TYPES: dict[str, Protocol] = {
    "openai-chat-completions": "openai",
    "openai-responses": "responses",
    "anthropic-messages": "anthropic",
}
_LEGACY_KINDS: dict[str, Protocol] = {"openai-compatible": "openai", "openai": "responses", "anthropic": "anthropic"}
_OWN_IDS = ("account:", "builtin:")
_OWN_ACCESS = ("zhipu-account", "zhipu-coding-plan-api-key")

_OWN = Message(
    "it is ZCode's own account or Coding Plan, not a third-party provider",
    "它是 ZCode 自带的账号或 Coding Plan，不是第三方供应商",
)
_DISABLED = Message("it is turned off in ZCode", "它在 ZCode 中已停用")
_HIDDEN = Message("it is hidden in ZCode", "它在 ZCode 中已隐藏")
_NO_PROTOCOL = Message("its API format is missing or unknown", "它的 API 格式缺失或无法识别")
_NO_TEMPLATE = Message(
    "its template `{template}` was not found; start ZCode once, or set `zcodePath`",
    "找不到它的模板 `{template}`；请先启动一次 ZCode，或设置 `zcodePath`",
)

Headers = dict[str, OnErrorOmit[str]]


@dataclass(frozen=True)
class Entry:
    provider: Provider
    exclusion: Message | None


class _Access(Saved):
    type: str = ""
    api_key: str = ""


class _Api(Saved):
    type: str = ""
    base_url: str = ""
    headers: Headers = Field(default={})


class _Config(Saved):
    access: _Access = _Access()
    api: _Api = _Api()
    visibility: str = ""
    builtin_model_ids: Texts = ()
    personal_model_ids: Texts = ()
    model_order: Texts = ()


class _Rule(Saved):
    provider_id: str = ""
    provider_name: str = ""
    template_id: str = ""
    enabled: bool = True
    config: Json = Field(default={})


class _ModelConfig(Saved):
    enabled: bool = True
    max_output: NonNegativeInt = Field(0, validation_alias=AliasPath("optionSpecs", "maxOutputTokens", "max"))
    reasoning_map: str = Field("", validation_alias=AliasPath("optionSpecs", "reasoningLevel", "map"))


class _ModelRule(Saved):
    provider_id: str = ""
    model_id: str = ""
    config: Json = Field(default={})


class _File(Saved):
    provider_order: Texts = ()
    rules: tuple[OnErrorOmit[_Rule], ...] = Field(
        (), validation_alias=AliasPath("providerConfigRules", "providerRules")
    )
    model_rules: dict[str, OnErrorOmit[tuple[OnErrorOmit[_ModelRule], ...]]] = Field(
        default={}, validation_alias="modelConfigRules"
    )


def read_templates(document: Json) -> dict[str, Json]:
    rules = objects(dig(document, "config", "providerConfigRules", "templateRules"))
    return {str(rule.get("templateId")): rule for rule in rules}


def read_current(document: Json, templates: Mapping[str, Json]) -> Iterator[Entry]:
    """The entries of `provider_config.json`, in the order that ZCode shows them."""
    file = _File.model_validate(_overlay({}, document.get("config")))
    models: dict[tuple[str, str], Json] = {}
    for kind in ("providerModelRules", "manualProviderModelRules"):
        for rule in file.model_rules.get(kind, ()):
            place = rule.provider_id, rule.model_id
            models[place] = _overlay(models.get(place), rule.config)
    rules = {rule.provider_id: rule for rule in file.rules if rule.provider_id}
    for name in _in_order(rules, file.provider_order):
        yield _entry(rules[name], templates.get(rules[name].template_id), models)


def _entry(rule: _Rule, template: Json | None, models: Mapping[tuple[str, str], Json]) -> Entry:
    config = _Config.model_validate(_overlay(dig(template, "config"), rule.config))
    names = _in_order(config.builtin_model_ids + config.personal_model_ids, config.model_order)
    options = {name: _ModelConfig.model_validate(models.get((rule.provider_id, name), {})) for name in names}
    specs = {name: ModelSpec(o.max_output, o.reasoning_map) for name, o in options.items() if name and o.enabled}
    provider = Provider(
        id=rule.provider_id,
        name=one_line(rule.provider_name or str(dig(template, "templateNameMap", "en-US") or rule.provider_id)),
        protocol=_API_TYPES.get(config.api.type, "openai"),
        base_url=config.api.base_url,
        api_key=config.access.api_key,
        headers=config.api.headers,
        models=tuple(specs),
        specs=specs,
    )
    exclusion = _first(
        (rule.provider_id.startswith(_OWN_IDS) or config.access.type in _OWN_ACCESS, _OWN),
        (not rule.enabled, _DISABLED),
        (config.visibility == "hidden", _HIDDEN),
        (bool(rule.template_id) and template is None, _NO_TEMPLATE.format(template=one_line(rule.template_id))),
        (config.api.type not in _API_TYPES, _NO_PROTOCOL),
    )
    return Entry(provider, exclusion or provider.fault)


def _overlay(base: object, top: object, depth: int = 3) -> Json:
    """Lay one object over another. Null leaves the value beneath."""
    merged = dict(base) if isinstance(base, dict) else {}
    for key, value in top.items() if isinstance(top, dict) else ():
        if value is not None:
            merged[key] = _overlay(merged.get(key), value, depth - 1) if depth and isinstance(value, dict) else value
    return merged


def _in_order(names: Iterable[str], order: Sequence[str]) -> list[str]:
    known = dict.fromkeys(names)
    return list(dict.fromkeys(name for name in (*order, *known) if name in known))


def _first(*exclusions: tuple[bool, Message]) -> Message | None:
    return next((reason for applies, reason in exclusions if applies), None)


class _LegacyModel(Saved):
    deleted: bool = Field(False, validation_alias=AliasChoices("deleted", AliasPath("zcode", "deleted")))
    max_output: NonNegativeInt = Field(0, validation_alias=AliasPath("limit", "output"))


class _LegacyOptions(Saved):
    base_url: str = Field("", validation_alias=AliasChoices("baseURL", "baseUrl"))
    api_key: str = ""
    headers: Headers = Field(default={})


class _LegacyExtras(Saved):
    enabled: bool = True
    headers: Headers = Field(default={})


class _Legacy(Saved):
    name: str = ""
    kind: str = "openai-compatible"
    source: str = "custom"
    enabled: bool | None = None
    api: str = ""
    options: _LegacyOptions = _LegacyOptions()
    zcode: _LegacyExtras = _LegacyExtras()
    headers: Headers = Field(default={})
    models: dict[str, OnErrorOmit[_LegacyModel]] = Field(default={})


class _LegacyFile(Saved):
    provider: dict[str, OnErrorOmit[_Legacy]] = Field(default={})


def read_legacy(document: Json) -> Iterator[Entry]:
    """The entries of a `config.json` from before ZCode 3.12."""
    for name, saved in _LegacyFile.model_validate(document).provider.items():
        protocol = _LEGACY_KINDS.get(saved.kind, "openai")
        specs = {model: ModelSpec(about.max_output) for model, about in saved.models.items() if not about.deleted}
        provider = Provider(
            id=name,
            name=one_line(saved.name or name),
            protocol=protocol,
            base_url=(saved.options.base_url or saved.api).rstrip("/").removesuffix(PATHS[protocol]),
            api_key=saved.options.api_key,
            headers=saved.headers or saved.zcode.headers or saved.options.headers,
            models=tuple(specs),
            specs=specs,
        )
        exclusion = _first(
            (name.startswith(_OWN_IDS) or saved.source != "custom", _OWN),
            (not (saved.zcode.enabled if saved.enabled is None else saved.enabled), _DISABLED),
            (saved.kind not in _LEGACY_KINDS, _NO_PROTOCOL),
        )
        yield Entry(provider, exclusion or provider.fault)
