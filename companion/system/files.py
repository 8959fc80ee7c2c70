"""Reading files that people edit, and writing files without ever leaving half of one."""

import json
import os
import stat
import tempfile
from pathlib import Path
from typing import Any

from companion.core.messages import Message, UserError

MAX_CONFIG_BYTES = 16 * 2**20
MAX_CONFIG_DEPTH = 100

_UNUSABLE = Message("Can't use {path}: {cause}", "无法使用 {path}：{cause}")
_SYNTAX = Message("line {line}, column {column}: {detail}", "第 {line} 行第 {column} 列：{detail}")
_TRAILING_COMMA = Message("a comma after the last item", "最后一项之后多了逗号")
_COMMENT = Message("JSON allows no comments", "JSON 不允许注释")
_WRONG_MARK = Message("`{mark}` is not JSON punctuation", "`{mark}` 不是 JSON 使用的英文标点")
_NOT_UNICODE = Message("it is not saved as UTF-8", "文件不是 UTF-8 编码")
_NOT_OBJECT = Message("it must hold one JSON object", "内容必须是一个 JSON 对象")
_TOO_LARGE = Message("it is larger than 16 MB", "文件超过 16 MB")
_TOO_DEEP = Message("it is nested too deeply, or a number is too long", "嵌套过深，或数字过长")
_REMEDY = Message("Correct the file. It has not been changed.", "请修正该文件。文件未被改动。")


def read_json_object(path: Path) -> dict[str, Any]:
    """Read a configuration file. A missing or blank one is empty; any other fault is a `config_invalid` error."""
    cause: Message | str
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise unusable_file(path, _TOO_LARGE)
        value = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            return {}
        cause = _syntax_error(error)
    except UnicodeDecodeError:
        cause = _NOT_UNICODE
    except (RecursionError, ValueError):
        cause = _TOO_DEEP
    except OSError as error:
        cause = error.strerror or str(error)
    else:
        if isinstance(value, dict) and not _is_too_deep(value):
            return value
        cause = _TOO_DEEP if isinstance(value, dict) else _NOT_OBJECT
    raise unusable_file(path, cause)


def _is_too_deep(value: object) -> bool:
    """Python parses deeper values than it can copy, compare or write back."""
    level = [value]
    for _ in range(MAX_CONFIG_DEPTH):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [item for items in inner for item in items]
    return any(isinstance(item, dict | list) for item in level)


def unusable_file(path: Path, cause: Message | str) -> UserError:
    return UserError("config_invalid", _UNUSABLE.format(path=path, cause=cause), _REMEDY)


def _syntax_error(error: json.JSONDecodeError) -> Message:
    """Name the slips that people make by hand; the parser only says what it expected."""
    detail: Message | str = error.msg
    before, mark = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 1]
    if mark in ("}", "]") and before.endswith(","):
        error, detail = json.JSONDecodeError(error.msg, error.doc, len(before) - 1), _TRAILING_COMMA
    elif mark in ("/", "#"):
        detail = _COMMENT
    elif mark and mark in "'“”‘’，：":
        detail = _WRONG_MARK.format(mark=mark)
    return _SYNTAX.format(line=error.lineno, column=error.colno, detail=detail)


def write_json(path: Path, value: object) -> None:
    write_atomic(path, (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace"))


def write_atomic(path: Path, content: bytes) -> None:
    """Replace the file in one step, through any symlink and keeping its mode. A new file is the user's alone."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            os.chmod(draft, stat.S_IMODE(target.stat().st_mode))
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)


def private_dir(path: Path) -> Path:
    """Make a folder that only this user can enter. On Windows the profile's own permissions see to that."""
    path.mkdir(parents=True, exist_ok=True)
    path.chmod(0o700)
    return path
