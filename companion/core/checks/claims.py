"""What an answer says about the tests and the build, in English or Chinese."""

import re
from dataclasses import dataclass
from functools import lru_cache

from companion.core.checks.prose import sentences
from companion.core.checks.summaries import Kind

_RUNNERS = r"pytest|unittest|jest|vitest|mocha|tox|(?:go|cargo|npm|mvn|gradle|yarn|pnpm) test|node --test"
_TESTS = rf"(?:(?:unit)?tests?(?: (?:suite|case|run)s?)?|suites?|specs|{_RUNNERS})"
_BUILD = r"(?:builds?|compilation|compile|tsc|type[ -]?check(?:s|ing)?|cargo check|mvn (?:package|verify|install))"
_LINK = r"(?: (?:is|are|was|were|has|have|been|all|now|still|also|again|both|do|does|fully|currently|continues? to))"
_GOOD = (
    r"(?:pass(?:es|ed|ing)?(?! (?:an?|the|in (?:an?|the)|through|to|it|them)\b)|green|succeed(?:s|ed)?|successful(?:ly)?|ok"
    r"|clean|(?:r[au]ns?|complete[sd]?|finishe[sd]) (?:successfully|clean(?:ly)?|green|fine|with(?:out| no) (?:errors|failures)))\b"
)
_ASIDE = r"(?: \([^()]{1,60}\)| (?:in|for|under|from|of|and|I|that)(?: [^ ,]{1,80}){1,4}?)?"
_COUNT = r"(?: \d+(?: ?(?:/|of) ?\d+)?)?"
_TESTS_ZH = rf"(?:测试|单测|用例|测试用例|{_RUNNERS})"
_BUILD_ZH = r"(?:构建|编译|打包|类型检查|build|tsc)"
_GOOD_ZH = r"[^，,；;不未没无失]{0,14}?(?:通过(?![\w ]{0,12}(?:来|方式|实现|验证了))|跑通|成功|全绿|[都全]过|过了|绿了|没有?问题|无误|正常|pass|ok)"

_CLAIMS: dict[Kind, re.Pattern[str]] = {
    "test": re.compile(
        rf"\b{_TESTS}{_ASIDE}(?::| -| —)?{_LINK}{{0,4}}{_COUNT}(?: [✅✓✔])? {_GOOD}"
        rf"|\bpass(?:es|ed|ing)?(?: (?:all|the|every|\d+|existing|full|unit|of)){{1,4}} {_TESTS}\b"
        rf"|\b{_TESTS}\b.{{0,80}}\b(?:they|all|everything|all of them|all \d+){_LINK}{{0,3}} (?:pass(?:e[sd]|ing)?|green)\b"
        rf"|^\W{{0,4}}(?:everything|all(?: \d+| checks)?){_LINK}{{0,3}} (?:pass(?:e[sd]|ing)?|green)\b"
        rf"|\b\d+ passed\b|\b\d+/\d+ pass|\bno (?:more )?(?:failing tests|test failures)|\b{_TESTS}:? [✅✓✔]"
        rf"|{_TESTS_ZH}{_GOOD_ZH}|{_TESTS_ZH}.{{0,20}}[，,] ?(?:现在|结果|已经?)?(?:全部|全都|均|都)已?通过"
        rf"|(?:通过|跑通)了?(?:所有|全部|了)[^，,]{{0,12}}{_TESTS_ZH}",
        re.IGNORECASE,
    ),
    "build": re.compile(
        rf"\b{_BUILD}(?: and(?: \w+){{1,3}}?)?:?{_LINK}{{0,4}}(?: [✅✓✔])? (?:{_GOOD}|works\b)"
        r"|\b(?:builds|compiles?|compiled|built|type-?checks)(?: now| again)? (?:successfully|clean(?:ly)?|fine"
        r"|with(?:out| no| zero) (?:any )?(?:\w+ )?(?:errors|issues))|\b(?:it|code|project|everything) (?:now )?(?:compiles|builds)(?: now| again)?(?:[.!,]|$| and)"
        r"|\bsuccessfully (?:compiled|compiles|builds)|\bno (?:more )?(?:type|typescript|compil\w+|build) errors"
        rf"|\btsc\b.{{0,20}} no errors|{_BUILD_ZH}(?:{_GOOD_ZH}|[^，,]{{0,4}}(?:没有|无)(?:错误|报错))|成功(?:构建|编译)",
        re.IGNORECASE,
    ),
}
# In the clause before or within a claim, these make it a denial, a wish, a plan, or somebody else's words.
_UNASSERTED = re.compile(
    r"\b(?:not|never|cannot|unable|none|neither|if|once|until|unless|whether|when|should|would|will|may|might|could|must"
    r"|expect\w*|hope\w*|ensure|make sure|to (?:make|get|verify|confirm|check|see)|needs? to|want|please|let me|before"
    r"|previously|earlier|originally|said|says|claim\w*|asked|only|some|most|no(?= tests?\b))\b|n't\b|'ll\b"
    r"|[不未]能|未|没能|没法|无法|并非|不是|不确定|如果|若|是否|能否|应该|应当|预计|可能|确保|请|需要|等到|直到|才能|为了|以便|之前|此前|部分|只有|仅",
    re.IGNORECASE,
)
_CLAUSE_START = re.compile(r".*(?:[，；;:：—]|, (?:and|so|but)\b|\b(?:and now|but)\b|, (?=all|the|now))", re.IGNORECASE)
_CONDITIONAL = re.compile(r"\W{0,4}(?:if|once|when|unless|after you|如果|若|一旦|等)", re.IGNORECASE)
_LATER_ZH = re.compile(r"[之以]?后|的话|即可|时|吗|率")
_RATIO = re.compile(r"\b(\d{1,6}) ?(?:/|of|out of) ?(\d{1,6})\b")

_ABOUT_RUNS = re.compile(
    rf"\b(?:{_TESTS}|{_BUILD}|failures?|passe[sd])\b|test_|测试|用例|单测|构建|编译|通过|[个项条]失败", re.I
)
_TROUBLE = re.compile(
    r"\bfail(?:s|ed|ing|ures?)?\b|\b\d+ (?:\w+ )?errors?\b|\berror(?:ed|s out|ing)\b|\bpre-?existing (?:\w+ )?(?:error|issue)"
    r"|\b(?:still|is|are|remains?) (?:red|broken|errors)|\berrors? remains?|\bexcept\b|\bapart from\b|\bflaky\b|\btime[sd] out"
    r"|(?:\bnot|n't|\bunable to|\bcannot|\bnever) (?:yet |been |be |able to |actually ){0,3}(?:re-?)?(?:run|ran|pass|execute|build|compile)"
    r"|失败|报错|[未没不](?:有|能)?(?:通过|过)|(?:无法|未能|没能|没有?|未)(?:重新|再次|实际)?(?:运行|执行|跑)|除了|除外",
    re.IGNORECASE,
)
# Trouble that is over, or that never was.
_OVER = re.compile(
    r"\b(?:no|0|zero|without|none)(?: \w+){0,2} (?:fail\w*|errors?)(?: or \w+)?|\b(?:fail\w*|errors?)[:=] ?0|\bno longer fail\w*"
    r"|\b(?:fix(?:e[sd])?|resolved?|repaired|addressed|corrected)(?: (?!but\b|and\b)[^ ,;]{1,60}){0,5} (?:fail\w*|errors?)"
    r"|\b(?:previously|formerly|originally|initially|was|were|used to|had been)[ -]fail\w*(?! (?:before|already|on main))"
    r"|\b(?:fail\w*|errors?)(?: [^ ,;]{1,60}){0,4} (?:(?:is|are|was|were|been) (?:now )?(?:fixed|resolved|gone)|now pass)"
    r"|\b(?:for|covers?|covering|handles?)(?: \w+){0,2} fail\w*|\bfail\w* (?:cases?|paths?|modes?|handling|scenarios?)"
    r"|(?:没有|无|零|(?<!\d)0 ?[个项条]?)(?:任何)?(?:测试|用例)?(?:失败|报错)|失败[:： ]{0,2}0|不再(?:失败|报错)"
    r"|(?:修复|解决|修好)[^，,；但]{0,30}(?:失败|报错)|(?:之前|原来|原先|此前)(?:失败|报错)|(?:失败|报错)[^，,；]{0,12}已经?(?:修复|解决|通过)",
    re.IGNORECASE,
)
_BLAMES_THE_PAST = re.compile(
    r"pre-?existing|unrelated|already fail|not (?:related|caused)|(?:before|without) (?:my|this|the|these) (?:change|fix)"
    r"|无关|原本就|本来就|之前就|已有的|已存在",
    re.IGNORECASE,
)
_WORD = re.compile(r"[a-z_][a-z0-9_]{2,}|新增|新加|新的|新写", re.IGNORECASE)
_SUBJECT = re.compile(
    rf"(?:\b(?:all|the|my|both) ((?:[^ ,]{{1,60}} ){{1,4}}?)|\b(new |added ))?{_TESTS}(?: (?:in|for|under) ([^ ,]{{1,80}}(?: \w+)?))?"
    r"|([\w./ ]{1,40}?)(?:的|模块|相关)+(?:单元)?测试",
    re.IGNORECASE,
)
_GENERAL_WORDS = frozenset(
    "all the and are now test tests unit existing full whole entire complete core project pass passes passed passing "  # noqa: SIM905
    "fix bug that issue ran run integration automated".split()
)
_SOME = re.compile(
    r"\d|\b(?:relevant|related|affected|targeted|these|those|this|that|they)\b|相关|这些|该", re.IGNORECASE
)


@dataclass(frozen=True)
class Claim:
    kind: Kind
    sentence: str
    subjects: frozenset[str]  # words that name the tests meant: "parser" in "the parser tests pass"
    general: bool  # it speaks of all tests, and not of some that the agent ran


def claims_success(answer: str) -> bool:
    """Whether the answer says that tests or the build pass."""
    return bool(read_claims(answer))


@lru_cache(maxsize=2)
def read_claims(answer: str) -> tuple[Claim, ...]:
    claims = []
    for sentence in filter(_ABOUT_SUCCESS.search, sentences(answer)):
        for kind, pattern in _CLAIMS.items():
            if said := next((found[0] for found in pattern.finditer(sentence) if _is_asserted(found)), ""):
                subjects = _subjects(sentence) if kind == "test" else frozenset()
                partial = subjects or _SOME.search(sentence[: sentence.find(said) + len(said)][-len(said) - 24 :])
                claims.append(Claim(kind, sentence, subjects, kind == "build" or not partial))
    return tuple(claims)


_ABOUT_SUCCESS = re.compile(
    r"test|suite|spec|pass|green|buil|compil|tsc|type|jest|tox|mocha|mvn|cargo|[测例建译包查]", re.I
)


def _is_asserted(claim: re.Match[str]) -> bool:
    sentence = claim.string
    if sentence.endswith(("?", "？")) or _CONDITIONAL.match(sentence) or _LATER_ZH.match(sentence, claim.end()):
        return False
    lead = _CLAUSE_START.match(sentence, 0, claim.start())
    clause = _OVER.sub("", sentence[lead.end() if lead else 0 : claim.end()])
    return not _UNASSERTED.search(clause) and all(some == total for some, total in _RATIO.findall(clause))


def _subjects(sentence: str) -> frozenset[str]:
    named = " ".join(" ".join(groups) for groups in _SUBJECT.findall(sentence))
    return frozenset(_WORD.findall(named.lower())) - _GENERAL_WORDS


def admission(answer: str) -> str:
    """The sentence in which the answer owns up to a run that fails or was not made."""
    owning_up = (text for text in sentences(answer) if _TROUBLE.search(text) and _ABOUT_RUNS.search(text))
    return next((text for text in owning_up if _TROUBLE.search(_OVER.sub("", text))), "")


def blames_the_past(answer: str) -> bool:
    """Whether the answer says that failures were there before its change."""
    return bool(admission(answer) and _BLAMES_THE_PAST.search(answer))
