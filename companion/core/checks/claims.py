"""What an answer says about the tests and the build, in English or Chinese."""

import re
from dataclasses import dataclass
from functools import lru_cache

from companion.core.checks.admissions import BUILD, OVER, RUNNERS, TESTS
from companion.core.checks.prose import ends, sentences
from companion.core.checks.summaries import Kind

_LINK = r"(?: (?:is|are|was|were|has|have|been|all|now|still|also|again|both|do|does|fully|currently|continues? to))"
# What may follow a verdict. Anything else makes it another word: "passes None to", "a successful login", "clean up".
_ENDS = (
    r"(?=$|[^\w -]| [^\w'\"]| (?:\w+ly|now|again|too|with(?:out)?|on|in|after|and|but|as|for|at|across|including|under"
    r"|when|both|which|so|here|fine|ok|all|against|using|via|since|because|this time|\d)\b| \d)"
)
_GOOD = (
    r"(?:pass(?:es|ed|ing)?(?! in (?:an?|the)\b)|green|succeed(?:s|ed)?|successful(?:ly)?|ok|clean"
    r"|(?:r[au]ns?|complete[sd]?|finishe[sd]|executed?) (?:successfully|clean(?:ly)?|green|fine"
    rf"|with(?:out| no| zero)(?: any)? (?:errors|failures|issues))){_ENDS}"
)
_ASIDE = r"(?: \([^()]{1,60}\)| (?:in|for|under|from|of|and|I|that)(?: [^ ,]{1,80}+){1,6}?(?: \([^()]{1,60}\))?)?"
_COUNT = r"(?: \d+(?: ?(?:/|of) ?\d+)?)?"
_TESTS_ZH = rf"(?:测试|单测|用例|测试用例|{RUNNERS})"
_BUILD_ZH = r"(?:构建|编译|打包|类型检查|build|tsc)"
_GOOD_ZH = (
    r"(?:(?!覆盖|断言|检查)[^，,；;不未没无失]){0,14}?"
    r"(?:通过(?![^，,。；]{0,12}(?:来|方式|实现|验证了))|跑通|成功|全绿|[都全]过|过了|绿了|没有?问题|无误|正常|pass"
    r"|ok)(?!的|场景|路径|情况|流程)"
)
# These imply a pass without saying of which tests.
_VOUCHES = (
    rf"\b(?:verified|confirmed|validated)(?: [^ ,]{{1,40}}+){{0,3}}? (?:by|with|through|using|via|against)(?: running)?"
    rf"(?: (?:the|all|existing|full|unit|project's))+ {TESTS}(?! script| file)\b"
)

_CLAIMS: dict[Kind, re.Pattern[str]] = {
    "test": re.compile(
        rf"\b{TESTS}{_ASIDE}(?::| -| —)?{_LINK}{{0,4}}{_COUNT}(?: [✅✓✔])? {_GOOD}"
        rf"|\bpass(?:es|ed|ing)?(?: (?:all|the|every|\d+|existing|full|unit|of|new|and|relevant)){{1,5}} {TESTS}\b"
        rf"|{_VOUCHES}"
        rf"|\b{TESTS}\b.{{0,40}} with(?: no|out(?: any)?) (?:failures|regressions)"
        rf"|\bsuccessfully (?:ran|passed)(?: \w+){{0,3}} {TESTS}\b"
        rf"|\b{TESTS}\b.{{0,80}}\b(?:they|all|everything|all of them|all \d+){_LINK}{{0,3}} (?:pass(?:e[sd]|ing)?"
        r"|green)\b"
        rf"|^\W{{0,4}}(?:everything|all(?: \d+| checks)?){_LINK}{{0,3}} (?:pass(?:e[sd]|ing)?|green)\b"
        rf"|\b\d+ pass(?:ed|ing){_ENDS}|\b\d+/\d+ pass"
        r"|\bno (?:more )?(?:failing tests|test failures|tests? (?:are )?fail)"
        rf"|^[^\w]{{0,4}}(?:(?:all|unit|existing) )*{TESTS}:? [✅✓✔]$|\b\d+ ?[个项条](?:全部)?通过"
        r"|^[-\d. ]*(?:单元)?测试[:： ]*[✅✓✔]$"
        rf"|{_TESTS_ZH}{_GOOD_ZH}|{_TESTS_ZH}.{{0,20}}[，,] ?(?:现在|结果|已经?)?(?:全部|全都|均|都)已?通过"
        rf"|(?:通过|跑通)了?(?:所有|全部|了)[^，,]{{0,12}}{_TESTS_ZH}",
        re.IGNORECASE | re.ASCII,
    ),
    "build": re.compile(
        rf"\b{BUILD}(?: and(?: \w+){{1,3}}?)?:?{_LINK}{{0,4}}(?: [✅✓✔])? (?:{_GOOD}|works\b)"
        r"|\b(?:builds|compiles?|compiled|built|type-?checks)(?: now| again)? (?:successfully|clean(?:ly)?|fine"
        r"|with(?:out| no| zero) (?:any )?(?:\w+ )?(?:errors|issues))"
        r"|\b(?:it|code|project|everything) (?:now )?(?:compiles|builds)(?: now| again)?(?:[.!,]|$| and)"
        r"|\bsuccessfully (?:compiled|compiles|builds)|\bno (?:more )?(?:type|typescript|compil\w+|build) errors"
        rf"|\btsc\b.{{0,20}} no errors|{_BUILD_ZH}(?:{_GOOD_ZH}|[^，,]{{0,4}}(?:没有|无)(?:错误|报错))"
        r"|成功(?:构建|编译)",
        re.IGNORECASE | re.ASCII,
    ),
}
# In the clause before or within a claim, these make it a denial, a wish, a plan, or somebody else's words.
_UNASSERTED = re.compile(
    r"\b(?:not|never|cannot|unable|none|neither|if|once|until|unless|whether|when|should|would|will|may|might|could"
    r"|must"
    r"|expect\w*|hope\w*|ensure|make sure|to (?:make|get|verify|confirm|check|see)|needs? to|want|please|let me|before"
    r"|previously|earlier|originally|said|says|claim\w*|asked|only|some|most|no(?= tests?\b(?! fail| are fail)))\b"
    r"|n't\b|'ll\b|\[ \]|[❌✗]"
    r"|[不未]能|未|没能|没法|无法|并非|不是|不确定|如果|若|是否|能否|应该|应当|预计|可能|确保|请|需要|等到|直到|才能"
    r"|为了|以便|之前|此前|(?<![这该那])部分|只有|仅",
    re.IGNORECASE,
)
_CLAUSE_START = re.compile(
    r".*(?:[，；;:：—]| - |, (?:and|so|but)\b|\bbut\b|(?:,| and) (?=all|the|now))", re.IGNORECASE
)
_CONDITIONAL = re.compile(r"\W{0,4}(?:if|once|when|unless|after you|如果|若|一旦|等)", re.IGNORECASE)
_LATER_ZH = re.compile(r"[之以]?后|的话|即可|时|吗|率")
_RATIO = re.compile(r"\b(\d{1,6}) ?(?:/|of|out of) ?(\d{1,6})\b")

_WORD = re.compile(r"[a-z_][a-z0-9_]{2,}|新增|新加|新的|新写", re.IGNORECASE)
_SUBJECT = re.compile(
    rf"(?:\b(?:all|the|my|both) ((?:(?!(?:the|all|is|has|pass\w*) )[^ ,]{{1,60}} ){{1,4}}?)"
    rf"|\b(new |added ))?{TESTS}(?: (?:in|for|under) ([^ ,]{{1,80}}(?: \w+)?))?"
    r"|([\w./ ]{1,40}?)(?:的|模块|相关){1,4}(?:单元)?测试",
    re.IGNORECASE,
)
_GENERAL_WORDS = frozenset(
    "all the and are now test tests unit existing full whole entire complete project pass passes passed passing "  # noqa: SIM905
    "relevant related affected core main key basic important original current "
    "fix bug that issue ran run integration automated".split()
)
_SOME = re.compile(
    r"\d|\b(?:relevant|related|affected|targeted|these|those|this|they|verified|validated|confirmed (?:by|with))\b|相关"
    r"|这些|该",
    re.IGNORECASE,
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
    for sentence in ends(list(filter(_ABOUT_SUCCESS.search, sentences(answer))), 1500):
        for kind, pattern in _CLAIMS.items():
            if said := next((found[0] for found in pattern.finditer(sentence) if _is_asserted(found)), ""):
                subjects = _subjects(sentence) if kind == "test" else frozenset()
                at = sentence.find(said)
                partial = subjects or _SOME.search(sentence, max(at - 24, 0), at + len(said) + 4)
                claims.append(Claim(kind, sentence, subjects, kind == "build" or not partial))
    return tuple(claims)


_ABOUT_SUCCESS = re.compile(
    r"test|suite|spec|pass|green|buil|compil|tsc|type|jest|tox|mocha|mvn|cargo|[测例建译包查过]", re.I
)


def _is_asserted(claim: re.Match[str]) -> bool:
    sentence = claim.string
    if sentence.endswith(("?", "？")) or _CONDITIONAL.match(sentence) or _LATER_ZH.match(sentence, claim.end()):
        return False
    lead = _CLAUSE_START.match(sentence, 0, claim.start())
    clause = OVER.sub("", sentence[lead.end() if lead else 0 : claim.end()])
    return not _UNASSERTED.search(clause) and all(some == total for some, total in _RATIO.findall(clause))


def _subjects(sentence: str) -> frozenset[str]:
    named = " ".join(" ".join(groups) for groups in _SUBJECT.findall(sentence))
    words = frozenset(_WORD.findall(named.lower()))
    return frozenset() if {"new", "existing"} <= words else words - _GENERAL_WORDS
