"""Where an answer owns up to a run that fails or was not made, in English or Chinese."""

import re
from dataclasses import dataclass
from itertools import pairwise

from companion.core.checks.prose import ends, sentences

RUNNERS = r"pytest|unittest|jest|vitest|mocha|tox|(?:go|cargo|npm|mvn|gradle|yarn|pnpm) test|node --test"
TESTS = rf"(?:(?:unit)?tests?(?: (?:suite|case|run)s?)?|suites?|specs|{RUNNERS})"
BUILD = r"(?:builds?|compilation|compile|tsc|type[ -]?check(?:s|ing)?|cargo check|mvn (?:package|verify|install))"

_FLAGS = re.IGNORECASE | re.ASCII
_ABOUT_TESTS = re.compile(rf"\b{TESTS}\b|test_|测试|用例|单测", _FLAGS)
_ABOUT_BUILD = re.compile(rf"\b{BUILD}\b|\btype errors?|构建|编译|类型", _FLAGS)
_ABOUT_OUTCOMES = re.compile(
    r"\b(?:\d+|one|two|three|some|still|the|th[eo]se|remaining|other|existing|unrelated|only) (?:still )?fail"
    r"|\bpasse[sd]\b|^[-# ]*failures?\b|通过|[个项条]失败",
    _FLAGS,
)
_FAILING = re.compile(
    r"\bfail(?:s|ed|ing|ures?)?\b|\b\d+ (?:\w+ )?errors?\b|\berror(?:ed|s out|ing)\b"
    r"|\bpre-?existing (?:\w+ )?(?:error|issue)"
    r"|\b(?:still|is|are|remains?) (?:red|broken|errors)|\berrors? remains?|\bexcept\b|\bapart from\b|\bflaky\b"
    r"|\btime[sd] out"
    r"|(?:\bnot|n't) (?:yet |all )?pass|\b(?:collection|import|setup) errors?|[❌✗]"
    r"|\baside from|\bother than|\bexception of|\b(?:already|was) broken|\bunrelated (?:\w+ )?(?:error|issue)"
    r"|\b(?:but|though|although|however)\b.{0,60}(?:errors?|issues?|problems?)\b|只剩|(?<!没)有问题"
    r"|失败|报错|[未没不](?:有|能)?(?:通过|过)|除了|除外|挂了",
    _FLAGS,
)
_NOT_RUN = re.compile(
    r"(?:\bnot|n't|\bunable to|\bcannot|\bnever) (?:yet |been |be |able to |actually ){0,3}(?:re-?)?(?:run|ran|execute"
    r"|build|compile)"
    r"|\bno tests? (?:were |was )?(?:run|ran|executed)"
    r"|(?:无法|未能|没能|没法|没有?|未)(?:重新|再次|实际)?(?:运行|执行|跑)|跑不",
    _FLAGS,
)
# Trouble that is over, that never was, or that is only what a test is about.
OVER = re.compile(
    r"\b(?:no|0|zero|without|none)(?: \w+){0,2} (?:fail\w*|errors?)(?: or \w+)?|\b(?:fail\w*|errors?)[:=] ?0"
    r"|\bno longer fail\w*"
    r"|\b(?:fix(?:e[sd])?|resolve[sd]?|repaired|addressed|corrected)(?: (?!but\b|and\b)[^ ,;]{1,60}+){0,8} (?:fail\w*"
    r"|errors?)"
    r"|\b(?:previously|formerly|originally|initially|was|were|used to|had been"
    r"|would)[ -]fail\w*+(?! (?:before|already|on main))"
    r"|\b(?:fail\w*|errors?)(?: [^ ,;]{1,60}+){0,5} (?:(?:is|are|was|were|been) (?:now )?(?:fixed|resolved|gone)"
    r"|now pass)"
    r"|\b(?:for|covers?|covering|handles?)(?: \w+){0,2} fail\w*|\bfail\w* (?:cases?|paths?|modes?|handling|scenarios?)"
    r"|\b(?:verif|check|ensur|assert)(?:ies|y?ing|e?s)(?: (?!but\b|pass)[^ ,;]{1,60}+){0,8} fails?\b|\btry[/ -]except"
    r"|\b(?:caused|was causing|made)(?: [^ ,;]{1,60}+){0,5} fail\w*|^[- ]*before(?: the fix)?:.*"
    r"|\b(?:reproduc\w+|updated|adjusted) the fail\w*|\bthat failed (?:before|earlier)(?! my| th)"
    r"|(?<!also )(?<!too )\bfail(?:s|ed) (?:without|before) the (?:fix|change|patch)(?! too| as well)"
    r"|(?:没有|无|零|(?<!\d)0 ?[个项条]?)(?:任何)?(?:测试|用例)?(?:失败|报错)|失败[:： ]{0,2}0|不再(?:失败|报错)"
    r"|(?:修复|解决|修好)[^，,；但]{0,30}(?:失败|报错)|(?:之前|原来|原先|此前)(?:失败|报错)"
    r"|(?:失败|报错)[^，,；]{0,12}已经?(?:修复|解决|通过)"
    r"|失败的?(?:场景|路径|情况|分支|重试)",
    _FLAGS,
)
# What stands under such a heading tells of the bug as it was found.
_DIAGNOSIS = re.compile(
    r"[-#\d. ]*(?:(?:the )?(?:problem|bug|(?:root )?cause)|问题|根因|(?:问题|根本)?原因)(?:[:：]|$)", _FLAGS
)
_BLAMES_THE_PAST = re.compile(
    r"pre-?existing|unrelated|already fail|not (?:related|caused)"
    r"|(?:before|without) (?:my|this|the|these) (?:change|fix)"
    r"|无关|原本就|本来就|之前就|已有的|已存在",
    _FLAGS,
)
_MAY_ADMIT = re.compile(
    r"fail|error|not|n't|no test|unable|never|red\b|broken|except|apart|aside|other than|flaky|time|issue|problem"
    r"|[❌✗失错未没不除挂无剩问]"
)


@dataclass(frozen=True)
class Admissions:
    failing_tests: bool = False
    failing_build: bool = False
    not_run: bool = False
    blames_the_past: bool = False  # it says that the failures were there before its change

    def __bool__(self) -> bool:
        return self.failing_tests or self.failing_build or self.not_run


def read_admissions(answer: str) -> Admissions:
    said = [
        sentence
        for previous, sentence in pairwise(("", *sentences(answer)))
        if _MAY_ADMIT.search(sentence.lower()) and not (_DIAGNOSIS.match(sentence) or _DIAGNOSIS.fullmatch(previous))
    ]
    tests = build = not_run = False
    for sentence in ends(said, 1500):
        of_tests, of_build = bool(_ABOUT_TESTS.search(sentence)), bool(_ABOUT_BUILD.search(sentence))
        if of_tests or of_build or _ABOUT_OUTCOMES.search(sentence):
            not_run |= bool(_NOT_RUN.search(sentence))
            if _FAILING.search(sentence) and _FAILING.search(OVER.sub("", sentence)):
                tests |= of_tests or not of_build
                build |= of_build or not of_tests
    return Admissions(tests, build, not_run, tests and bool(_BLAMES_THE_PAST.search("\n".join(ends(said)))))
