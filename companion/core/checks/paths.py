"""What a path says about a file. Paths are compared as text, with forward slashes on every system."""

import posixpath
import re
from fnmatch import fnmatchcase

MAX_PATH = 300

_ABSOLUTE = re.compile(r"[/~$%]|[A-Za-z]:/")
_DRIVE = re.compile(r"^([A-Za-z]):/|^/([A-Za-z])/")
_TEST = re.compile(
    r"(?:^|/)(?:tests?|testing|__tests__|specs?|e2e|__snapshots__)(?:/|$)"
    r"|(?:^|/)(?:test[_-][^/]*|tests?\.\w+|conftest\.py)$|[_.-](?:test|spec)s?\.\w+$|(?:Tests?|Spec|IT)\.\w+$"
)
_DOCUMENT = re.compile(
    r"\.(?:md|mdx|markdown|rst|adoc|txt|png|jpe?g|gif|svg|pdf)$|(?:^|/)docs?/"
    r"|(?:^|/)(?:readme|license|licence|changelog|changes|authors|notice|\.gitignore)$",
    re.IGNORECASE,
)
_TEXT_THAT_IS_CODE = re.compile(r"(?:requirements[\w-]{0,30}|constraints|CMakeLists)\.txt$")
_TEMPORARY = re.compile(
    r"(?:/private)?/(?:tmp|var/tmp|var/folders)/|[$%]\{?(?:env:)?te?mp|.*/AppData/Local/Temp/", re.I
)
_GENERATED = re.compile(
    r"(?:^|/)(?:node_modules|__pycache__|\.?venv|dist|build|target|out|coverage|htmlcov|\.\w{0,20}cache|\.tox|\.next"
    r"|\.claude|\.zcode|\.codex)(?:/|$)|\.(?:log|out|pyc|bak|orig|rej|tmp|diff|patch|egg-info|coverage)$"
)


def resolve(folder: str, path: str) -> str:
    """Join and normalise. The result is relative only if both are."""
    path = path[:MAX_PATH].replace("\\", "/")
    if folder and not _ABSOLUTE.match(path):
        path = folder[:MAX_PATH].replace("\\", "/") + "/" + path
    return posixpath.normpath(path)


def contains(outer: str, path: str) -> bool:
    """Whether `path` is `outer`, lies below it, or matches it as a pattern.

    A relative path matches at any depth, because the shell's own folder is not always known.
    """
    outer, path = _comparable(outer), _comparable(path)
    if outer in (".", "*"):
        return True
    if "*" in outer:
        return outer.count("*") <= 4 and any(fnmatchcase(path, form) for form in (outer, f"*/{outer}", f"{outer}/*"))
    if not outer.startswith("/"):
        return f"/{outer}/" in f"/{path}/" or outer.endswith(f"/{path}")
    return f"{path}/".startswith(f"{outer}/") or outer.endswith(f"/{path}")


def same_file(one: str, other: str) -> bool:
    return contains(one, other) and contains(other, one)


def _comparable(path: str) -> str:
    """Git Bash spells `C:/x` as `/c/x`."""
    return _DRIVE.sub(lambda drive: f"/{(drive[1] or drive[2]).lower()}/", path)


def within(folder: str, path: str) -> str:
    """The path from `folder` on, if it lies there. What is above the project says nothing about a file."""
    return path.removeprefix(resolve("", folder) + "/") if folder else path


def stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_document(path: str) -> bool:
    return bool(_DOCUMENT.search(path)) and not _TEXT_THAT_IS_CODE.search(path)


def is_disposable(path: str) -> bool:
    """A temporary or generated file."""
    return bool(_TEMPORARY.match(path) or _GENERATED.search(path))
