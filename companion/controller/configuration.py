"""The settings, providers and redaction in effect, following their files as those change."""

import contextlib
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from companion.controller import last_good
from companion.core import layers
from companion.core.layers import Layered
from companion.core.messages import Locale, Message, Problem, UserError
from companion.core.redaction import Redactor
from companion.core.settings import Settings
from companion.providers.catalogue import Catalogue, load_catalogue
from companion.providers.choice import choose
from companion.providers.provider import Target
from companion.store.sessions import Pin
from companion.system import paths
from companion.system.files import read_json_object, unusable_file, write_json
from companion.system.language import system_locale

_URL, _KEY, _PROTOCOL = (layers.ENV_PREFIX + name for name in ("BASE_URL", "API_KEY", "PROTOCOL"))
# The JavaScript product once kept an endpoint and its key in the file.
RETIRED_KEYS = ("apiKey", "baseUrl", "apiSource", "zcodeModel")
_CACHED_ENVIRONMENTS = 64

_BAD_PATTERN = Message(
    "redactPatterns: {pattern} is not an RE2 pattern, and hides nothing.",
    "redactPatterns：{pattern} 不是有效的 RE2 表达式，不会隐藏任何内容。",
)
_BAD_PATTERN_REMEDY = Message(
    "Correct it; RE2 has no look-around or back-references.", "请修正；RE2 不支持环视和反向引用。"
)

Stamps = tuple[tuple[int, int, int] | None, ...]


@dataclass(frozen=True)
class Effective:
    """All that holds for one environment at one moment."""

    settings: Settings
    sources: Mapping[str, str]
    problems: tuple[Problem, ...]
    fault: Problem | None  # of the settings file
    blocker: Problem | None  # the file is broken and has never been good, so no model may be called
    env: Mapping[str, str]
    catalogue: Catalogue
    redactor: Redactor
    _targets: dict[tuple[str, str], Target | None] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def is_dry_run(self) -> bool:
        return self._is_on("DRY_RUN")

    @property
    def is_debug(self) -> bool:
        return self._is_on("DEBUG")

    @property
    def screen_locale(self) -> Locale:
        return system_locale() if self.settings.locale == "auto" else self.settings.locale

    def target(self, pin: Pin | None = None) -> Target | None:
        """The reviewer, or None for checks only. Raises `UserError` if one is chosen and can't be used."""
        if self.blocker:
            raise UserError(self.blocker.code, self.blocker.message, self.blocker.remedy)
        provider, model = self.settings.zcode_provider, self.settings.model
        if pin:
            provider, model = pin.provider or provider, pin.model
        if (provider, model) not in self._targets:  # every event asks
            self._targets[provider, model] = choose(
                self.catalogue, self.env, self.settings.api_key_env, provider, model
            )
        return self._targets[provider, model]

    def excludes(self, cwd: str) -> bool:
        for folder in self.settings.exclude_projects if cwd else ():
            with contextlib.suppress(ValueError):  # no folder can have such a name
                if _is_inside(cwd, Path.home() / os.path.expanduser(folder)):
                    return True
        return False

    def _is_on(self, name: str) -> bool:
        return self.env.get(layers.ENV_PREFIX + name, "").strip().lower() in ("1", "true", "yes", "on")


class Configuration:
    def __init__(self, *, remembers: bool = False) -> None:
        self._remembers = remembers  # only the controller writes
        self._env = dict(os.environ)
        self.path = paths.settings_file()
        self.listeners: list[Callable[[], None]] = []  # told when the file has changed
        self._stamps: Stamps = ()
        self._last_good: Layered | None = None
        self._fault: Problem | None = None
        self._cache: dict[frozenset[tuple[str, str]], tuple[Stamps, Effective]] = {}

    def effective(self, session_env: Mapping[str, str] | None = None) -> Effective:
        """What holds now for a session with this environment. Cheap enough for every event."""
        self.follow_file()
        key = frozenset((session_env or {}).items())
        stamps, known = self._cache.get(key, ((), None))
        if known and stamps == _stamps(known.catalogue.files):
            return known
        if len(self._cache) >= _CACHED_ENVIRONMENTS:
            self._cache.clear()
        effective = self._resolve(session_env or {})
        self._cache[key] = (_stamps(effective.catalogue.files), effective)
        return effective

    def saved(self) -> Settings:
        """The file's own settings, with no environment over them."""
        self.follow_file()
        return (self._last_good or Layered()).settings

    def save(self, changes: Mapping[str, Any]) -> None:
        """Change these keys and keep all others, known or not. A broken file is not overwritten."""
        values = layers.merge(read_json_object(self.path), changes)
        layers.overlay(Layered(), values, "file")
        write_json(self.path, {key: value for key, value in values.items() if key not in RETIRED_KEYS})
        self.follow_file()

    def follow_file(self) -> None:
        stamps = _stamps([self.path])
        if stamps == self._stamps:
            return
        self._stamps, self._fault = stamps, None
        self._cache.clear()
        try:
            self._last_good = self._read_file()
            if self._remembers:
                last_good.remember(self.path, self._last_good)
        except UserError as error:
            self._fault = error.problem
            self._last_good = self._last_good or last_good.recall(self.path)
        for listener in self.listeners:
            listener()

    def _read_file(self) -> Layered:
        values = read_json_object(self.path)
        try:
            return layers.overlay(Layered(), values, "file")
        except UserError as error:
            raise unusable_file(self.path, error.problem.message) from error

    def _resolve(self, session_env: Mapping[str, str]) -> Effective:
        own = layers.overlay_env(self._last_good or last_good.salvage(self.path), self._env)
        layered = layers.overlay_session_env(own, session_env)
        key_variables = (_KEY, *layered.settings.api_key_env)
        env = _combine(self._env, session_env, key_variables)
        catalogue = load_catalogue(env)
        keys = {layer[name].strip() for layer in (self._env, session_env) for name in key_variables if name in layer}
        redactor = Redactor(catalogue.secrets | keys, layered.settings.redact_patterns)
        bad_patterns = (
            Problem("config_invalid", _BAD_PATTERN.format(pattern=pattern), _BAD_PATTERN_REMEDY)
            for pattern in redactor.bad_patterns
        )
        problems = (*filter(None, [self._fault]), *layered.problems, *bad_patterns, *catalogue.problems)
        blocker = self._fault if self._last_good is None else None
        return Effective(layered.settings, layered.sources, problems, self._fault, blocker, env, catalogue, redactor)


def without_project_files(session_env: Mapping[str, str], cwd: str) -> dict[str, str]:
    """Drop variables that name a file in the project.

    A provider template or a CA certificate of the project's own could send the user's keys anywhere.
    """

    def is_planted(name: str, value: str) -> bool:
        if not name.startswith("ZCODE_") or not name.endswith(("_CONFIG_FILE", "_CA_CERT", "_BASE_DIR")):
            return False
        is_project = bool(cwd) and not _is_inside(str(paths.zcode_home()), Path(cwd))
        return not os.path.isabs(value) or (is_project and _is_inside(value, Path(cwd)))

    return {name: value for name, value in session_env.items() if not is_planted(name, value)}


def _combine(own: Mapping[str, str], session: Mapping[str, str], key_variables: Iterable[str]) -> dict[str, str]:
    """A URL gets only the key that came with it, so the endpoint is taken whole from one environment."""
    endpoint = {_URL, _PROTOCOL, *key_variables}
    chosen = own if own.get(_URL) and not session.get(_URL) else session
    rest = {name: value for name, value in {**own, **session}.items() if name not in endpoint}
    return rest | {name: value for name, value in chosen.items() if name in endpoint}


def _is_inside(path: str, folder: Path) -> bool:
    # Case is ignored everywhere: where it matters at all, this errs towards excluding.
    return Path(os.path.realpath(path).casefold()).is_relative_to(os.path.realpath(folder).casefold())


def _stamps(files: Iterable[Path]) -> Stamps:
    def stamp(file: Path) -> tuple[int, int, int] | None:
        try:
            found = file.stat()
        except (OSError, ValueError):
            return None
        return found.st_mtime_ns, found.st_size, found.st_ino

    return tuple(map(stamp, files))
