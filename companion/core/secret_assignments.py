"""Secrets that give themselves away by their name: `DB_PASSWORD=…`, `"apiKey": "…"`, `--token …`.

Code assigns to such names all the time, so the value decides: a literal is hidden, an expression or a type is not.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator

_STRONG = (
    r"pass(?:word|wd|phrase)|[_.-](?:pass|pwd)|secret(?:[_-]?key(?:[_-]?base)?)?"
    r"|(?:api|access|private|app|auth|signing|encryption|master|license|account|subscription)[_-]?key"
    r"|(?:access|auth|api|refresh|bearer|bot|private)[_-]?token"
)
_WEAK = r"(?i:token|credentials?|[_-]auth|pwd|[?&]key|[?&]sig|[?&][\w-]*signature|key-data)|_(?:KEY|PAT|SK|SALT)"
_CHINESE = "密码|密钥|秘钥|口令|令牌"
_NAME = rf"[\w.-]*(?:(?i:{_STRONG})|{_WEAK})(?:_?\d+|_(?:PROD|DEV|TEST|STAGING|OLD|NEW))?|{_CHINESE}"
_TYPED = r"[ \t]*:[ \t]*(?:str|string|String|&str)[ \t]*="
# For RE2: the name and whatever leads from it to the value.
LEAD = rf"""({_NAME})(\\*["']?\]?(?:{_TYPED}|[ \t]*(?::=|=>|[:=]|：))[ \t]*|>)|(--[\w-]*(?i:{_STRONG}|token))( +)"""

_IS_STRONG = re.compile(rf"(?:{_STRONG})(?:_?\d+|_[a-z]+)?$|{_CHINESE}|^--", re.IGNORECASE)
_IS_PUBLIC = re.compile(r"public|publishable|cache|page|gpg|^(?:old)?pwd$", re.IGNORECASE)
_OPENING_QUOTE = re.compile(rb"""[bru]?(\\{0,3}["'`])""")
_QUOTED = {
    b'"': re.compile(rb'(?:[^"\\\n]|\\.)*+'),
    b"'": re.compile(rb"(?:[^'\\\n]|\\.)*+"),
    b"`": re.compile(rb"[^`\n]*+"),
}
_ESCAPED_QUOTED = re.compile(rb"""[^\\\n"]*+""")
_SHELL_WORD = re.compile(rb"""(?:[^\s"'`\\\x80-\xff]|\\[^nr"'\\\s])*+""")
_WORD = re.compile(rb"""[^\s"'`\\,;&<>()\[\]{}\x80-\xff]*+""")
_LINE_END = re.compile(rb"[ \t]{0,40}(?:$|[\r\n#\x80-\xff]|\\[nr])")

_STAND_IN = re.compile(
    r"\$(?:[{(]|[A-Z_][A-Z0-9_]*\b|[a-z_]+\b|env:|\d$)|%[(sA-Z]|[{<\[]|#\{|\.\.\.|…|(?:(?:\.\.?|~)/|[A-Za-z]:\\|\w+://)"
    r"|/[a-z_.-]+(?:/|$)|(?i:your|(?:sk-)?x{3,}|\*{3,}|sk-\.\.\.)"
    r"|(?i:none|null|nil|true|false|undefined|yes|no|on|off|required|optional|string|number|boolean|object|unknown"
    r"|password|token|change[-_]?me|example|placeholder|dummy|test|redacted|hidden|inherit|bytes\d*|u?int\d+)$"
)
_VARIABLE_NAME = re.compile(r"[A-Z]+(?:_[A-Z]+)+|[Xx](?:-[A-Za-z]+)+")
_EXPRESSION = re.compile(r"[*&!@:-]*+[A-Za-z_][\w]*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+[!?:]?")
_CALL = re.compile(r"[A-Za-z_][A-Za-z_.]*+[(\[]")
# What follows an option in a usage line, or in a sentence about it.
_NO_ARGUMENT = re.compile(r"-|(?:[A-Z]+|[A-Z]?[a-z]{1,4}|(?:option|flag|argument|parameter|instead|switch)s?)[.,:]?$")
_OPAQUE = re.compile(r"[\w.~+/=:|%-]{16,}")
_TYPE_NAME = re.compile(r"[A-Z][A-Z\d]*+(?:[a-z]{2,}+[A-Z]?){2,}+")
_DIGIT_THEN_LETTER = re.compile(r"\d[A-Za-z]")
_CASE_CHANGE = re.compile("[a-z][A-Z]")
_SAMPLE = 160  # a value is judged by its start, so that a refused one costs little
# So many names in so few bytes of one line are neither code nor settings, and would be slow to judge one by one.
_CROWD, _CROWD_BYTES = 64, 768
_REST_OF_LINE = re.compile(rb"[^\n]*+")

Lead = tuple[bytes, bytes, int]  # a match of `LEAD`: its name, its separator and its end


def find_values(data: bytes, leads_from: Callable[[int], Iterable[Lead]]) -> Iterator[tuple[int, int]]:
    """Yield the span of each secret value. No value crosses a line, so the rest of a crowded line covers its own."""
    done, leads = 0, iter(leads_from(0))
    latest: deque[int] = deque(maxlen=_CROWD)
    while lead := next(leads, None):
        name, separator, start = lead
        latest.append(start)
        if len(latest) == _CROWD and start - latest[0] < _CROWD_BYTES and data.find(b"\n", latest[0], start) < 0:
            done = _read(_REST_OF_LINE, data, start, len(data))
            leads = iter(leads_from(done))
            yield latest[0], done
        elif start >= done and (span := _secret_at(data, name.decode()[-_SAMPLE:], separator, start)):
            done = span[1]
            yield span


def is_stand_in(value: str) -> bool:
    """Whether this only stands for a secret: a variable, a template, a path or a placeholder."""
    return bool(_STAND_IN.match(value) or _VARIABLE_NAME.fullmatch(value) or value.endswith("..."))


def looks_random(value: str) -> bool:
    """Whether a machine made it. Names have few digits inside them, and words longer than a letter or two."""
    sample = value[:_SAMPLE]
    if not _OPAQUE.fullmatch(sample) or not any(map(str.isalpha, sample)):
        return False
    mixed = len(_DIGIT_THEN_LETTER.findall(sample)) >= 2 or len(_CASE_CHANGE.findall(sample)) * 6 >= len(sample)
    return mixed or sum(map(str.isdigit, sample)) >= 6


def _secret_at(data: bytes, name: str, separator: bytes, start: int) -> tuple[int, int] | None:
    as_in_shell = (separator == b"=" and name.isupper()) or name.startswith("--")
    if quote := _OPENING_QUOTE.match(data, start):
        reader, start = _QUOTED.get(quote[1], _ESCAPED_QUOTED), quote.end()
    else:
        reader = _SHELL_WORD if as_in_shell else _WORD
    end = _read(reader, data, start, start + _SAMPLE)
    value = data[start:end].decode(errors="replace")
    if len(value) < 4 or value[0] in "= " or _IS_PUBLIC.search(name) or is_stand_in(value):
        return None
    if separator == b">" and not data.startswith(b"</", end):
        return None
    if quote or separator == b">":
        secret = _is_secret_literal(name, value, as_in_shell)
    elif as_in_shell:
        secret = _is_secret_word(name, value)
    else:
        secret = _is_secret_setting(name, value, separator, data[end : end + 48])
    return (start, _read(reader, data, start, len(data))) if secret else None


def _read(reader: re.Pattern[bytes], data: bytes, start: int, limit: int) -> int:
    match = reader.match(data, start, limit)
    return match.end() if match else start


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _is_secret_literal(name: str, value: str, as_in_shell: bool) -> bool:
    if not (_IS_STRONG.search(name) or (as_in_shell and "TOKEN" in name and not value.isdigit())):
        return looks_random(value) or (as_in_shell and len(value) >= 8 and not _VARIABLE_NAME.fullmatch(value.upper()))
    is_prose = (" " in value or not value.isascii()) and not (as_in_shell or "phrase" in name.lower())
    return not is_prose and _letters(value) not in _letters(name)


def _is_secret_word(name: str, value: str) -> bool:
    """Judge a bare word in a .env file or on a command line."""
    if _CALL.match(value) or (value[-1] in ",)" and _EXPRESSION.fullmatch(value.rstrip(",)"))):
        return False
    if name.startswith("--") and _NO_ARGUMENT.match(value):
        return False
    return _is_secret_literal(name, value, as_in_shell=True)


def _is_secret_setting(name: str, value: str, separator: bytes, rest: bytes) -> bool:
    """Judge a bare word that may be YAML or INI, but may as well be code."""
    if rest.startswith((b"(", b"[", b"<")):
        return False
    if not _EXPRESSION.fullmatch(value):
        return _is_secret_literal(name, value, as_in_shell=False)
    if _TYPE_NAME.fullmatch(value) or ("." in value and not looks_random(value.partition(".")[0])):
        return False
    if looks_random(value):
        return True
    if not _IS_STRONG.search(name) or _letters(value).rstrip("12") in _letters(name):
        return False
    if any(map(str.isdigit, value)):
        return True
    # `password = entered` is more often code than a setting; `password: swordfish` on a line of its own is not.
    is_word = (name.isupper() or (value.isalpha() and value.islower())) and len(value) >= 6
    return is_word and separator in (b": ", b"=") and bool(_LINE_END.match(rest))
