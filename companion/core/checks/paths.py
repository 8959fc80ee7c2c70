"""What a path says about a file. Paths are compared as text, with forward slashes on every system."""

import posixpath
import re
from fnmatch import fnmatchcase

MAX_PATH = 300

_ABSOLUTE = re.compile(r"[/~$%]|[A-Za-z]:/")
_DRIVE = re.compile(r"^([A-Za-z]):/|^/([A-Za-z])/")
_TEST = re.compile(
    r"(?:^|/)(?:tests|__tests__|specs?|e2e|__snapshots__)(?:/|$)|^test(?:ing)?(?:/|$)"
    r"|/test(?:ing)?(?:/|$)(?!.*\.py$)"  # inside a Python package, such a folder holds tools for others' tests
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
_SCRATCH = re.compile(
    r"(?:^|/)(?:repro(?:duc\w*)?|debug|scratch|te?mp)(?:[_\d-][^/]*)?(?:\.\w+$|/|$)"
    r"|^(?:test|check|verify|demo|try)[_-][^/]*$"
)


def resolve(folder: str, path: str) -> str:
    """Join and normalise. The result is relative only if both are."""
    path = path[:MAX_PATH].replace("\\", "/")
    if folder and not _ABSOLUTE.match(path):
        path = folder[:MAX_PATH].replace("\\", "/") + "/" + path
    return posixpath.normpath(path)


def contains(outer: str, path: str) -> bool:
    """Whether `path` is `outer`, lies below it, or matches it as a pattern.

    A relative path matches the end of another, and any part of an absolute one: the shell's folder may be unknown.
    """
    if outer in (".", "*"):
        return True
    if not ("*" in outer or outer.rpartition("/")[2] in path):
        return False  # the quick answer for nearly every pair
    outer, path = _comparable(outer), _comparable(path)
    if "*" in outer:
        return outer.count("*") <= 4 and any(fnmatchcase(path, form) for form in (outer, f"*/{outer}", f"{outer}/*"))
    if path.startswith("/") and not outer.startswith("/"):
        return f"/{outer}/" in f"{path}/"
    return f"{path}/".startswith(f"{outer}/") or outer.endswith(f"/{path}") or path.endswith(f"/{outer}")


def same_file(one: str, other: str) -> bool:
    return one[-4:] == other[-4:] and contains(one, other) and contains(other, one)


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


def is_scratch(path: str) -> bool:
    """Whether the name is one that agents give to a file that they only try something with."""
    return bool(_SCRATCH.search(path))


def is_disposable(path: str) -> bool:
    """A temporary or generated file."""
    return bool(_TEMPORARY.match(path) or _GENERATED.search(path))
