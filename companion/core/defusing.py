"""Keeping a model's text from posing as another message, role or note."""

import re

from companion.core.text import plain

_ROLES = "system|user|human|assistant|developer|tool|advisor|系统|用户|助手"
_INVISIBLE = re.compile("[\u00ad\u034f\u180e\u200c\u200d]")
_PREFIX = re.compile(
    rf"(?<!\w)[\[［【]\s*+((?:{_ROLES}|/?inst)(?: \w++)?)\s*+[\]］】]"
    r"|[\[［【]\s*+(advisor|ａｄｖｉｓｏｒ)\s*+[:：]\s*+(\w*+)[\]］】]?",
    re.IGNORECASE,
)
_SPEAKER = re.compile(
    rf"((?:^[ \t#>*_-]{{0,8}}|[.!?] |[。！？])(?:{_ROLES})"
    r"(?: (?:message|prompt|note|reminder)|消息|提示)?[*_]{0,2} ?)[:：](?!:)",
    re.IGNORECASE | re.MULTILINE,
)
_TAG = re.compile(r"[<＜](/?[A-Za-z|｜!?][^<>＜＞\n]{0,200}+)([>＞]?)|[<＜]( ?/? ?[A-Za-z][\w:-]{0,60}+ ?)([>＞])")
# Hosts and chat templates name their tags after a role, or with several words.
_HOST_TAG = re.compile(
    rf" ?/? ?(?:[|｜]|[a-z]++[-_:][a-z]|(?:{_ROLES}|sys|think\w*|instructions?|important|invoke|function|result)\b)",
    re.IGNORECASE,
)
_TYPE_ARGUMENTS = re.compile(r"[A-Z][a-z][\w, ]*+")  # as in List<User>
_CODE = re.compile(r"(^```(?s:.*?)(?:^```|\Z)|`[^`\n]++`)", re.MULTILINE)


def defuse(text: str) -> str:
    """Newlines and markdown stay. So does code, but for anything in it that a host could take for its own tag."""
    text = _PREFIX.sub(_in_parentheses, _INVISIBLE.sub("", plain(text)))
    parts = _CODE.split(text)
    return "".join(_defuse_part(part, is_code=index % 2 == 1) for index, part in enumerate(parts))


def _in_parentheses(match: re.Match[str]) -> str:
    return f"({' '.join(filter(None, match.groups()))})"


def _defuse_part(text: str, is_code: bool) -> str:
    def blunt_tag(match: re.Match[str]) -> str:
        inside, closing = match[1] or match[3], match[2] or match[4]
        follows_name = text[max(match.start() - 1, 0) : match.start()].isalnum()
        if follows_name and inside != "System" and _TYPE_ARGUMENTS.fullmatch(inside):
            return match[0]
        is_markup = closing and not is_code and inside[0] != " " and (not follows_name or inside[0] == "/")
        is_comparison = follows_name and not closing  # as in i<max_size
        is_hosts = _HOST_TAG.match(inside) and not is_comparison
        return f"‹{inside}{closing and '›'}" if is_markup or is_hosts else match[0]

    def blunt_speaker(match: re.Match[str]) -> str:
        return match[0] if is_code and match[1].islower() else f"{match[1].rstrip()} —"

    return _SPEAKER.sub(blunt_speaker, _TAG.sub(blunt_tag, text))
