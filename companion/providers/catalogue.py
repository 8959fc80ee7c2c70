"""The third-party providers that the user has set up in ZCode. Its files are only ever read."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from companion.core.messages import Message, Problem, UserError
from companion.providers import formats
from companion.providers.lenient import Json, Saved, dig
from companion.providers.provider import Network, Provider
from companion.system import paths
from companion.system.files import read_json_object
from companion.system.zcode_app import find_zcode, resources_dir

__all__ = ["Catalogue", "Excluded", "Provider", "load_catalogue", "load_network"]


@dataclass(frozen=True)
class Excluded:
    id: str
    name: str
    reason: Message


@dataclass(frozen=True)
class Catalogue:
    usable: tuple[Provider, ...] = ()
    excluded: tuple[Excluded, ...] = ()
    problems: tuple[Problem, ...] = ()
    secrets: frozenset[str] = field(default=frozenset(), repr=False)
    files: tuple[Path, ...] = ()  # load again when one of these changes, appears or goes
    network: Network = field(default_factory=Network)


def load_catalogue(env: Mapping[str, str]) -> Catalogue:
    """`env` is the environment in effect for one session. A fault in a file becomes one of the `problems`."""
    files = _Files(env)
    network = files.network()
    current = _path(env.get("ZCODE_PERSONAL_PROVIDER_CONFIG_FILE")) or files.data / "provider_config.json"
    document = files.read(current)
    older = files.data / "config.json", files.cli_config

    # ZCode imports an older file once and leaves it stale, so only the newest counts. Old keys are still secret.
    entries = {current: list(formats.read_current(document, files.templates() if document else {}))}
    source = next(filter(os.path.exists, (current, *older)), current)
    entries |= {path: list(formats.read_legacy(files.read(path, path == source))) for path in older if path != current}
    everyone = [replace(entry.provider, network=network) for listed in entries.values() for entry in listed]
    return Catalogue(
        usable=tuple(replace(e.provider, network=network) for e in entries[source] if not e.exclusion),
        excluded=tuple(Excluded(e.provider.id, e.provider.name, e.exclusion) for e in entries[source] if e.exclusion),
        problems=tuple(files.problems.values()),
        secrets=frozenset(secret for provider in everyone for secret in provider.secrets),
        files=tuple(dict.fromkeys(files.watched)),
        network=network,
    )


def load_network(env: Mapping[str, str]) -> Network:
    return _Files(env).network()


class _Builtin(Saved):
    revision: int = 0


class _Files:
    """Reads ZCode's files, and keeps track of which they were and what was wrong with them."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.watched: list[Path] = []
        self.problems: dict[Path, Problem] = {}
        self._env = env
        self._setting = self.read(paths.zcode_home() / "v2/setting.json")
        base = _path(self._setting.get("dataBaseDir")) or _path(env.get("ZCODE_DATA_BASE_DIR")) or Path.home()
        self.data = base / ".zcode/v2"
        self.cli_config = paths.zcode_home() / "cli/config.json"

    def read(self, path: Path, matters: bool = True) -> Json:
        self.watched.append(path)
        try:
            return read_json_object(path)
        except UserError as error:
            if matters:
                self.problems[path] = error.problem
            return {}

    def network(self) -> Network:
        cli = self.read(self.cli_config)

        def value(desktop_key: str, variable: str, cli_key: str) -> str:
            found = self._setting.get(desktop_key), self._env.get(variable), dig(cli, "network", cli_key)
            return next(filter(None, map(_text, found)), "")

        proxy = value("httpProxy", "ZCODE_HTTP_PROXY", "httpProxy")
        return Network(
            proxy=f"http://{proxy}" if proxy and "://" not in proxy else proxy,
            no_proxy=value("httpProxyNoProxy", "ZCODE_NO_PROXY", "noProxy"),
            ca_file=str(_path(value("httpProxyCaCertPath", "ZCODE_AGENT_CA_CERT", "caCertFile")) or ""),
        )

    def templates(self) -> dict[str, Json]:
        """A template decides where a key goes, so one that a session's environment names never replaces ZCode's own."""
        own = [self.read(path, matters=False) for path in self._template_files()]
        newest = max(own, key=lambda document: _Builtin.model_validate(document).revision, default={})
        named = _path(self._env.get("ZCODE_BUILTIN_PROVIDER_CONFIG_FILE"))
        return formats.read_templates(self.read(named) if named else {}) | formats.read_templates(newest)

    def _template_files(self) -> list[Path]:
        cache = self.data / "runtime/provider"
        self.watched.append(cache)
        found: list[Path] = []
        with contextlib.suppress(OSError):  # each version of ZCode leaves a copy behind
            found = sorted(cache.glob("*/*/endpoint-*/zcode-builtin.json"), key=os.path.getmtime, reverse=True)[:3]
        if executable := find_zcode(_text(self.read(paths.companion_file(), matters=False).get("zcodePath"))):
            found.append(resources_dir(executable) / "config/provider/zcode-builtin.json")
        return found


def _text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return value.strip() if isinstance(value, str) else ""


def _path(value: object) -> Path | None:
    return Path(os.path.expanduser(text)) if (text := _text(value)) and "\0" not in text else None
