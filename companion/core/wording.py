"""What can be told from a note's words alone: that it says nothing, or says what another note said."""

import re
from difflib import SequenceMatcher
from math import sqrt

from companion.core.notes import Note
from companion.core.sections import squeeze

_APPROVAL = re.compile(
    r"\b(?:looks?|seems?|appears?|is|are|all) (?:\w+ly |to be |all )?"
    r"(?:good|fine|great|ok(?:ay)?|correct|right|reasonable|solid|sound|clean|complete)\b"
    r"|\bno (?:\w+ ){0,2}(?:issues?|problems?|concerns?|bugs?|blockers?)"
    r"|\bno (?:\w+ ){0,2}(?:action|changes?) (?:\w+ )?(?:needed|required)"
    r"|\bnothing (?:\w+ )?(?:to (?:add|flag|report|say|raise|fix)|wrong|stands out)"
    r"|\b(?:do not|don't) see any (?:issues?|problems?)"
    r"|\b(?:good|great|nice) (?:job|work|progress)|\bwell done|\blgtm\b|\bon (?:the right )?track"
    r"|\b(?:carry on|keep going)|无需(?:修改|改动|调整)|做得(?:很好|不错)"
    r"|(?:没有?|未|无|暂无)(?:发现|看到|见)?(?:什么|任何|明显的?|其他){0,3}(?:问题|风险|建议)"
    r"|(?:看起来|看上去|一切|整体|进展|方向|实现|思路)[都很是]?(?:不错|正常|良好|正确|合理|顺利|很?好)"
)
_ROUTINE = re.compile(
    r"\b(?:ok(?:ay)?|none|n/a|done|stop|continue|proceed|with|as|planned|the|a|your|you|task|work(?:ing)?|plan|so|far"
    r"|overall|to|me|please|and|it|this|that|here|found|now|just|go|ahead|keep|up|good|remember|make|sure|be|careful"
    r"|consider|always|ensure|follow(?:ing)?|best|practices|double-check|everything|works|test|changes|code|thoroughly"
    r"|quality|edge|cases|agent|should|can|complete)\b"
    r"|继续|保持|加油|请|即可|好的?|无|目前|可以|推进|按计划|注意|代码|质量|规范|遵循|最佳实践|记得|充分测试|完成|[\W_]"
)
_CRITICISM = re.compile(
    r"\b(?:but|however|though|although|except|yet|still|only|not|no|never|without|should|must|needs?|missing|wrong"
    r"|instead|claim\w*|says?|said|fail\w*|break\w*|broke\w*|leak\w*|crash\w*|rais\w+|because|until|unless|if|when"
    r"|while|cannot|will|would|too|before|after)\b|n't"
    r"|(?:^|[.,;:—-] )(?:also |now |please )?"
    r"(?:add|fix|remove|run|use|change|rename|restore|revert|update|delete|check)\b"
    r"|但|不过|然而|却|只|仍|没|未|不|应|需要|建议|缺|失败|错|声称|会"
)
_PRAISE = re.compile(r"\b(?:pass(?:es|ed)?|correctly|properly|matches|addresses|as (?:asked|requested))\b|通过|符合")
_CLAUSE_END = re.compile(r"[.!;] |[。！；，]")

_TOKEN = re.compile(r"[A-Za-z0-9_]++(?:[./:]{1,2}+[A-Za-z0-9_]++)*+|[\u3400-\u9fff]++")
_NAME = re.compile(r"[_./:\d]|[a-z][A-Z]")
_POSITION = re.compile(r"\b(?:steps?|lines?) \d++|第 ?\d++ ?[步行]|(?<=[a-z]):\d++", re.IGNORECASE)
_ENDING = re.compile(r"(?<=\w{3})(?:ation|ing|ed|es|ly|(?<!s)s|e)$")
_SMALL_WORD = re.compile(
    "an?|the|this|that|these|those|its?|is|are|was|were|be|been|being|has|have|had|do|does|did|to|of|in|on|at|for|from"
    "|by|with|as|and|or|but|so|which|your?|agent|should|must|needs?|please|will|would|can|could|may|might|still|again"
    "|also|just|yet|now|then|there|here|when|if|because|since|any|all|some|into|before|after|s|t|don|doesn|didn|isn"
    "|aren|wasn|hasn|haven|not|no|never|without|even|though|although|while|currently|actually|first|they|them|than"
    "|make|sure|ensure|consider|up|out|only"
)
_SMALL_HAN = re.compile(
    "仍然|依然|还是|已经|应该|需要|建议|可能|导致|没有|这个|但是|进行|[的了是在把被请先再还仍就都也并且而但和与会要中里时你它这那个未没不]"
)
# Words that reviewers use for one another. The first of each line stands for all.
_SYNONYMS = """
    fail failure broken break red error crash throw raise 失败 报错 出错 崩溃 不通过 未通过 没通过 没有通过 抛出
    pass succeed success successful green 通过 成功
    claim say said state report assert tell 声称 宣称 表示 报告 说
    run ran rerun execute 运行 执行 重跑 跑
    test suite spec 测试 用例
    fix repair correct resolve address 修复 修正 解决 修好
    remove delete drop erase wipe 删除 移除 删掉 去掉
    change edit modify modification alter update 修改 改动 更改 编辑
    check validate verify confirm guard handle 检查 校验 验证 确认 处理 判断
    miss lack omit forget forgot absent 缺少 缺失 遗漏 忘记
    wrong incorrect invalid bad 错误 不正确 不对
    finish complete done end 完成 结束
    function method 函数 方法
    answer reply summary response 回答 回复 总结
    restore revert undo 恢复 还原 撤销
    swallow hide ignore suppress silence 吞掉 忽略 隐藏
    none null nil 空值 为空
"""


def _stem(word: str) -> str:
    stem = _ENDING.sub("", word)
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] else stem


_MEANING = {_stem(word): line.split()[0] for line in _SYNONYMS.splitlines() for word in line.split()}
_HAN_SYNONYM = re.compile("|".join(sorted((word for word in _MEANING if not word.isascii()), key=len, reverse=True)))


def is_filler(text: str) -> bool:
    """Approval with no criticism in it, or advice that would fit any work."""
    rest, approvals = _APPROVAL.subn(" ", text.lower())
    clauses = (clause for clause in _CLAUSE_END.split(text.lower()) if not _APPROVAL.search(clause))
    is_all_approval = approvals > 0 and all(_PRAISE.search(part) or not _ROUTINE.sub("", part) for part in clauses)
    return not _ROUTINE.sub("", rest) or (is_all_approval and not _CRITICISM.search(rest))


def is_paraphrase(note: Note, other: Note) -> bool:
    words, other_words = _read_words(note.text), _read_words(other.text)
    if not words or not other_words:
        return note.text == other.text
    shared = len({*words} & {*other_words})
    likeness = shared / sqrt(len({*words}) * len({*other_words}))
    quote, other_quote = sorted((squeeze(note.evidence), squeeze(other.evidence)), key=len)
    if _name_other_things(note.text, other.text) or (shared < 2 and words != other_words):
        return False
    if quote and quote in other_quote:
        return likeness >= 0.3
    return likeness >= (0.65 if quote else 0.5) and not _swaps_subject(words, other_words)


def _read_words(text: str) -> list[str]:
    """The words that carry meaning, in order. Chinese has no spaces, so there each character is one."""
    spaced = _SMALL_HAN.sub(" ", _HAN_SYNONYM.sub(lambda word: f" {_MEANING[word[0]]} ", _POSITION.sub(" ", text)))
    words: list[str] = []
    for token in _TOKEN.findall(spaced.lower()):
        if not token.isascii():
            words += token
        elif not _SMALL_WORD.fullmatch(token):
            stem = _stem(token.rpartition("/")[2])
            words.append(_MEANING.get(stem, stem))
    return words


def _name_other_things(text: str, other: str) -> bool:
    """Whether each names a file, a function or a number that the other does not."""

    def names_more(one: str, another: str) -> bool:
        names = (token for token in _TOKEN.findall(_POSITION.sub(" ", one)) if _NAME.search(token))
        return any(name.rpartition("/")[2].lower() not in another.lower() for name in names)

    return names_more(text, other) and names_more(other, text)


def _swaps_subject(words: list[str], other_words: list[str]) -> bool:
    """The same sentence about something else. Whoever rewords a note also adds, drops or moves words."""
    edits = [edit for edit, *_ in SequenceMatcher(None, words, other_words).get_opcodes() if edit != "equal"]
    return set(edits) == {"replace"} and len(edits) <= 2
