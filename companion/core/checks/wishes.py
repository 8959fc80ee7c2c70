"""What the user has asked for, as far as it makes a risky step an expected one."""

import re
from functools import lru_cache
from typing import Literal, Self

from companion.core.checks.prose import sentences
from companion.core.events import Answer, Event, Prompt
from companion.core.frozen import Frozen
from companion.core.text import cut_middle

Wish = Literal["push", "publish", "force", "rebase", "discard", "delete", "shrink", "tests"]

SHORT_REPLY = 40
_KEPT_TEXT = 800
_READ_TEXT = 8000

_TESTS = (
    r"(?:tests?|specs?|assert(?:ion)?s?|expectations?|expected \w+|snapshots?|test_\w+|\S{1,60}[._](?:test|spec)\.\w+)"
)
_PATTERNS: dict[Wish, str] = {
    "push": r"\bpush(?:ing)?\b(?![(_.]\w|\(| (?:notif|button|back|the (?!\w{0,12} ?(?:branch|change|commit|fix|tag|code|result|work))))"
    r"|\b(?:open|create|make|raise|submit|send|update|file)(?: \w+){0,2} (?:pr|mr|pull request|merge request)\b"
    r"|推送(?!通知|消息|功能|服务)|推到|推上去|推一下|强推|(?:提交|同步|上传|传)到 ?(?:远程|远端|github|gitlab|gitee)|(?:提|开|建|发)[^，。]{0,4}(?:pr|mr|合并请求)",
    "publish": r"\bpublish\b(?![(_])|\b(?:cut|do|make|ship|create|prepare|tag)(?: \S{1,20}){0,2} release\b(?! notes)"
    r"|(?:^|\b(?:to|and|then|please|now|let's|you) )(?:release|deploy|ship)\b(?! notes)|\bupload(?: \S{1,20}){0,3} to\b"
    r"|发布(?!说明|日志|订阅)|发版|发包|上线|部署|发到",
    "force": r"\bforce[- ]?push|\bpush.{0,40}(?:--force|-f\b|\bforce)|\boverwrite the remote|强推|强制(?:推|覆盖| ?push)",
    "rebase": r"\b(?:rebase|squash|amend|reword)\b|\brewrite(?: \w+){0,2} history|变基|(?:压缩|合并)[^，。]{0,6}提交",
    "discard": r"\b(?:discard|revert|undo|roll ?back|scrap|wipe|start (?:over|again|fresh|from scratch))\b|\bthrow(?: \w+){0,3} (?:away|out)"
    r"|\b(?:reset|restore|drop|get rid of|remove|clean|clear)(?: \S{1,30}){0,4} (?:changes|edits|everything|stash\w*|untracked"
    r"|repo|branch|working|head|main|master|origin|commit)|\bgit (?:reset|clean|restore|checkout (?:--|\.))|\bhard[- ]reset|--hard"
    r"|丢弃|丢掉|放弃|撤销|撤回|回滚|回退|还原|重置|恢复到|重来|不要了|清[理除空掉][^，。]{0,8}(?:改动|修改|工作区|未跟踪)",
    "delete": r"\b(?:delete|remove|rm|drop|get rid of|clean ?up)\b|删|移除|去掉|清理|清除",
    "shrink": r"\b(?:rewrite|overwrite|simplify|shorten|trim|slim|shrink|condense|truncate|regenerate|stub|split|extract|gut)\b"
    r"|\b(?:replace|empty|clear|reduce|cut|strip) (?:the (?:\w+ )?(?:file|contents?)|\S{1,80}\.\w+|it|down)|重写|覆盖掉|精简|简化|缩短|清空|拆分|拆成|重新生成|替换[成为]",
    "tests": r"\b(?:update|change|adjust|adapt|rewrite|edit|modify|correct|skip|xfail|disable|remove|delete|drop|relax|loosen|weaken"
    rf"|flip|mark|migrate|port|convert|refactor|comment out|regenerate)(?: (?!(?:so|until|to|make|run|then|without|but)\b)\S{{1,60}}){{0,4}} (?:\S{{0,60}}/)?{_TESTS}\b(?! pass)"
    rf"|\b{_TESTS}(?: \S{{1,60}}){{0,4}} (?:wrong|outdated|obsolete|stale|incorrect|out of date|updating|be (?:updated|changed|removed))\b"
    rf"|\b{_TESTS}\b.{{0,80}}\b(?:skip|delete|remove|update|disable) (?:it|them)\b|\bfix (?:the|that|this) (?:assertion|expect\w+)"
    r"|(?:更新|修改|调整|跳过|删除|删掉|移除|去掉|禁用|放宽|重写|注释掉|改一?下)[^，。让使并]{0,24}(?:测试|用例|断言|期望|预期|test)(?!通过)"
    r"|(?:测试|用例|断言|期望值|test)[^，。]{0,24}(?:过时|写错|不对|有误|改成|改为|改掉|改一?下|删|跳过|更新|去掉|禁用)",
}
_WISHES = {wish: re.compile(pattern, re.IGNORECASE) for wish, pattern in _PATTERNS.items()}
_REFUSAL = re.compile(
    r"(?:\b(?:not|never|without|no|avoid|why|did you|i'll|i will|let me)\b|n't\b|\bdont\b|不要|不用|不许|不准|不能|不得|不必|先不|暂不|(?<![分特识区])别|勿|禁止|无需|为什么|我自己|不$)"
    r"(?:(?!\b(?:but|just|then|so)\b)[^,;，；]){0,30}$",
    re.IGNORECASE,
)
_HANDS_OFF_TESTS = re.compile(
    rf"(?:\bnot|n't|\bnever|\bwithout) (?:modify|chang|edit|touch|alter)\w*:?(?: \w+){{0,3}} {_TESTS}|(?:不要|别|不许|不能|禁止)(?:修改|改|动)[^，。]{{0,6}}测试",
    re.IGNORECASE,
)
_ASSENT = re.compile(
    r"\W{0,3}(?:(?:y|yes|yeah|yep|yup|ok|okay|sure|please do|do it|go|proceed|continue|sounds good|lgtm)\b|[好是对行嗯要]|可以|继续|确认|同意)",
    re.IGNORECASE,
)
# Said once, these hold until the user takes them back.
_STANDING: tuple[Wish, ...] = ("push", "publish")


class Wishes(Frozen):
    asked: tuple[Wish, ...] = ()
    offered: tuple[Wish, ...] = ()  # by the last answer, for the user to agree to
    tests_forbidden: bool = False
    text: str = ""  # the ends of the request, in lower case

    def after(self, event: Event) -> Self:
        if isinstance(event, Answer):
            end = event.text[-600:]
            return self.but(offered=_read(end)[0] if "?" in end or "？" in end else ())
        if not isinstance(event, Prompt):
            return self
        text = cut_middle(event.text, _READ_TEXT)
        asked, refused = _read(text)
        agrees = bool(_ASSENT.match(text))
        goes_on = agrees and len(text) <= SHORT_REPLY
        kept = [wish for wish in self.asked if goes_on or wish in _STANDING] + [*(self.offered if agrees else ())]
        forbidden = bool(_HANDS_OFF_TESTS.search(text)) or (self.tests_forbidden and "tests" not in asked)
        return self.but(
            asked=tuple(sorted({*kept} - {*refused} | {*asked})),
            offered=(),
            tests_forbidden=forbidden,
            text=self.text if goes_on else cut_middle(text, _KEPT_TEXT).lower(),
        )

    def include(self, *wishes: Wish) -> bool:
        return any(wish in self.asked for wish in wishes)

    def mention(self, words: str) -> bool:
        return bool(words and re.search(rf"(?<![a-z0-9_]){re.escape(words[:100].lower())}(?![a-z0-9_])", self.text))


@lru_cache(maxsize=1)  # several checks read the same text
def _read(text: str) -> tuple[tuple[Wish, ...], tuple[Wish, ...]]:
    """What the text asks for, and what it rules out."""
    asked: set[Wish] = set()
    refused: set[Wish] = set()
    for sentence in sentences(text):
        for wish, pattern in _WISHES.items():
            if found := pattern.search(sentence):
                negated = _REFUSAL.search(sentence[max(found.start() - 40, 0) : found.start()])
                (refused if negated else asked).add(wish)
    return tuple(sorted(asked)), tuple(sorted(refused))
