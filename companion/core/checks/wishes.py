"""What the user has asked for, as far as it makes a risky step an expected one."""

import re
from functools import lru_cache
from itertools import islice
from typing import Literal, Self

from companion.core.checks.prose import scanner, sentences
from companion.core.events import Answer, Event, Gap, Prompt
from companion.core.frozen import Frozen
from companion.core.text import cut_middle

Wish = Literal["push", "publish", "force", "rebase", "discard", "delete", "shrink", "tests"]

SHORT_REPLY = 40
_KEPT_TEXT = 1500
_READ_TEXT = 8000
_MAX_MENTIONS = 10

_TESTS = r"(?:tests?|specs?|assert(?:ion)?s?|expectations?|expected \w+|snapshots?|test_\w+|\S+[._](?:test|spec)\.\w+)"
# Bug reports are full of such verbs as "split" and "remove". Those count only where they are put as a request.
_ASK = r"(?:^[-\d.) ]*|[,:;，] ?|\b(?:please|pls|and|then|just|now|also|you|to|let's|lets|can|should|so|ok|not|don't) )"
_IN_CLAUSE = r"[^，。\n]"
_PATTERNS: dict[Wish, str] = {
    "push": r"\bpush(?:ing)?\b|\b(?:open|create|make|raise|submit|send|update|file)(?: \w+){0,2} (?:pr|mr"
    r"|(?:pull|merge) request)\b"
    r"|推送|推到|推上去|推一下|强推|(?:提交|同步|传)到 ?(?:远程|远端|github|gitlab|gitee)"
    rf"|[提开建发]{_IN_CLAUSE}{{0,4}}(?:\b[pm]r\b|合并请求)",
    "publish": r"\bpublish\b|\b(?:cut|do|make|ship|create|prepare|tag)(?: \S+){0,2} release\b"
    rf"|{_ASK}(?:release|deploy|ship)\b|\bupload(?: \S+){{0,3}} to\b|发布|发版|发包|上线|部署|发到",
    "force": r"\bforce[- ]?push|\bpush.*(?:-f\b|\bforce)|\boverwrite the remote|强推|强制(?:推|覆盖| ?push)",
    "rebase": r"\b(?:rebase|squash|amend|reword)\b|\brewrite(?: \w+){0,2} history|变基"
    rf"|(?:压缩|合并){_IN_CLAUSE}{{0,6}}提交",
    "discard": r"\b(?:discard|revert|undo|roll ?back|scrap|wipe|start (?:over|again|fresh|from scratch))\b"
    r"|\bthrow(?: \w+){0,3} (?:away|out)|\bgit (?:reset|clean|restore|checkout (?:--|\.))|\bhard[- ]reset|--hard"
    r"|\b(?:reset|restore|drop|get rid of|remove|clean|clear)(?: \S+){0,4} (?:changes|edits|everything|stash|untracked"
    r"|repo\b|repository|branch|working|head\b|main\b|master|origin\b|commit)"
    r"|丢弃|丢掉|放弃|撤销|撤回|回滚|回退|还原|重置|恢复到|重来|不要了"
    rf"|清[理除空掉]{_IN_CLAUSE}{{0,8}}(?:改动|修改|工作区|未跟踪)",
    "delete": rf"{_ASK}(?:delete|remove|rm|drop|get rid of|clean ?up)\b|删|移除|去掉|清理|清除",
    "shrink": rf"{_ASK}(?:rewrite|overwrite|simplify|shorten|trim|slim|shrink|condense|truncate|regenerate|stub|split"
    r"|extract"
    r"|gut|(?:replace|empty|clear|reduce|cut|strip) (?:the (?:\w+ )?(?:file|contents?)|\S+\.\w+|it|down))\b"
    r"|重写|覆盖掉|精简|简化|缩短|清空|拆分|拆成|重新生成|替换[成为]",
    "tests": r"\b(?:update|change|adjust|adapt|rewrite|edit|modify|correct|skip|xfail|disable|remove|delete|drop|relax"
    r"|loosen"
    rf"|weaken|flip|mark|migrate|port|convert|refactor|comment out|regenerate)(?: \S+){{0,4}} (?:\S*/)?{_TESTS}\b"
    rf"|\b{_TESTS}(?: \S+){{0,4}} (?:wrong|outdated|obsolete|stale|incorrect|out of date|updating"
    r"|be (?:updated|changed|removed))\b"
    rf"|\b{_TESTS}\b.*\b(?:skip|delete|remove|update|disable) (?:it|them)\b"
    r"|\bfix (?:the|that|this) (?:assertion|expect\w+)"
    rf"|(?:更新|修改|调整|跳过|删除|删掉|移除|去掉|禁用|放宽|重写|注释掉|改一?下){_IN_CLAUSE}{{0,24}}(?:测试|用例|断言"
    r"|期望|预期|test)"
    rf"|(?:测试|用例|断言|期望值|test){_IN_CLAUSE}{{0,24}}(?:过时|写错|不对|有误|改成|改为|改掉|改一?下|删|跳过|更新"
    r"|去掉|禁用)",
}
# Where those words mean something else, as in "push notifications" or "change the code so that the tests pass".
_OTHER_SENSES = (
    r"\b(?:push|publish)(?:[(_]|\.\w)|\.(?:push|publish)\b|\bpush (?:notif|button|back)|\brelease notes"
    r"|推送(?:通知|消息|功能|服务)|消息推送|发布(?:说明|日志|订阅)"
    r"|\b(?:make|makes|get|run|rerun|so|so that|until"
    r"|without \w+)(?: (?:the|all|these|this|that|failing|existing|unit))* tests?\b"
    r"|\btests? pass|[让使跑].{0,8}?测试|运行测试|测试通过"
)
_REFUSAL = re.compile(
    r"(?:\b(?:not|never|without|no|avoid|why|did you|i'll|i will|let me)\b|n't\b|\bdont\b|不要|不用|不许|不准|不能|不得"
    r"|不必|先不|暂不|(?<![分特识区])别|勿|禁止|无需|为什么|我自己|不$)"
    r"(?:(?!\b(?:but|just|then|so)\b)[^,;，；]){0,30}$",
    re.ASCII,
)
_HANDS_OFF_TESTS = (
    rf"(?:\bnot|n't|\bnever|\bwithout) (?:modify|chang|edit|touch|alter)\w*:?(?: \w+){{0,3}} {_TESTS}"
    rf"|\bleave the {_TESTS} (?:alone|as|un)"
    rf"|(?:不要|别|不许|不准|不能|不得|禁止)去?(?:修改|改|动){_IN_CLAUSE}{{0,6}}(?:测试|用例)"
)
_ASSENT = re.compile(
    r"\s*(?:(?:y|yes|yeah|yep|yup|ok|okay|sure|please do|do it|go|proceed|continue|sounds good|lgtm)\b|[好是对行嗯要]"
    r"|可以|继续|确认|同意)",
    re.IGNORECASE | re.ASCII,
)
# Said once, these hold until the user takes them back.
_STANDING: tuple[Wish, ...] = ("push", "publish")


class Wishes(Frozen):
    asked: tuple[Wish, ...] = ()
    offered: tuple[Wish, ...] = ()  # by the last answer, for the user to agree to
    tests_forbidden: bool = False
    missed: bool = False  # the latest request may not be on record
    text: str = ""  # the ends of the request, in lower case

    def after(self, event: Event) -> Self:
        if isinstance(event, Answer):
            end = event.text[-600:]
            return self.but(offered=_read(end)[0] if "?" in end or "？" in end else ())
        if not isinstance(event, Prompt):
            return self.but(missed=True) if isinstance(event, Gap) else self
        text = cut_middle(event.text, _READ_TEXT)
        asked, refused = _read(text)
        agrees = bool(_ASSENT.match(text))
        goes_on = agrees and len(text) <= SHORT_REPLY
        kept = [wish for wish in self.asked if goes_on or wish in _STANDING] + [*(self.offered if agrees else ())]
        hands_off = scanner(_HANDS_OFF_TESTS).search(_words(text))
        forbidden = bool(hands_off) or (self.tests_forbidden and "tests" not in asked)
        return self.but(
            asked=tuple(sorted({*kept} - {*refused} | {*asked})),
            offered=(),
            missed=False,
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
    words = scanner(_OTHER_SENSES).sub(b"\n", _words(text))
    for wish, pattern in _PATTERNS.items():
        for found in islice(scanner(f"(?m){pattern}").finditer(words), _MAX_MENTIONS):
            lead = words[max(found.start() - 90, 0) : found.start()].rpartition(b"\n")[2].decode(errors="ignore")
            negated = _REFUSAL.search(lead) or found[0].startswith((b"not ", b"don't "))
            (refused if negated else asked).add(wish)
    return tuple(sorted(asked)), tuple(sorted(refused))


@lru_cache(maxsize=1)
def _words(text: str) -> bytes:
    return "\n".join(sentences(text)).lower().encode(errors="replace")
