import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.council.citations import Citations
from companion.council.failures import Invalid
from companion.council.project import Project
from companion.council.report import Report, parse_sections
from tests.support.council import DISSENT, HEADINGS, report

VALID = report()


@pytest.mark.parametrize(
    "text",
    [
        VALID,
        f"Here it is:\n\n{VALID}",
        f"```markdown\n{VALID}\n```",
        VALID.replace("### Falsification tests", "### **Falsification Tests**："),
        report(risks="#### Minor\n```sh\n# a comment\n```"),
    ],
)
def test_valid_reports(text):
    sections = parse_sections(text)
    assert (list(sections), sections["Disagreements"]) == (HEADINGS, DISSENT)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "`Council Report` is missing"),
        (VALID.replace("### Disagreements", "### 分歧"), "`Disagreements` is missing"),
        (VALID.replace("Risks", "X").replace("Agreements", "Risks").replace("X", "Agreements"), "out of order"),
        (f"{VALID}\n### Verdict\nSQLite.", "has others"),
        (report(disagreements=" "), "`Disagreements` is empty"),
        (report(risks="x" * 40_000), "longer"),
    ],
    ids=["empty", "translated", "reordered", "verdict", "blank", "long"],
)
def test_invalid_reports(text, fault):
    with pytest.raises(Invalid, match=fault):
        parse_sections(text)


@given(
    st.lists(st.tuples(st.sampled_from(["a", "字", "😀", "\n```\nb"]), st.integers(1, 6000)), min_size=6, max_size=6)
)
def test_a_gist_fits_and_keeps_the_disagreements(fillings):
    sections = {name: piece * count for name, (piece, count) in zip(HEADINGS, fillings, strict=True)}
    gist = Report("## Council Report", sections, "- facts", "closing").gist(8000)
    assert len(gist.encode()) <= 8000
    assert re.findall("^### (.*)", gist, re.MULTILINE) == HEADINGS
    assert gist.endswith("- facts\n\nclosing")
    dissent = sections["Disagreements"]
    assert (dissent if len(dissent.encode()) < 6400 else dissent[:1500]) in gist


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("`src/cart.py:2`", ""),
        ("`cart.py` and src\\cart.py:1-2", ""),
        ("见src/cart.py:2，以及`文档/说明.md`", ""),
        ("`pytest src/cart.py::test_total`", ""),
        ("React/Next.js, `Node.js`, `res.json()`, `os.path`, `*.py`, setup.py, example.com:443", ""),
        ("https://example.com/a/b.py:3 `https://example.com/a.md`", ""),
        ("```\nsrc/new.py:1\n```", ""),
        ("`../elsewhere.py` and `secrets.yaml`", ""),
        ("`src/cart.py:3`", " [no such line: src/cart.py has 2]"),
        ("cart.py:1-40", " [no such line: cart.py has 2]"),
        ("src/cart.py#L7", " [no such line: src/cart.py has 2]"),
        ("**lib/gone.py:4", " [no such file: lib/gone.py]"),
        ("src/cart.py line 9", " [no such line: src/cart.py has 2]"),
        ("`src/cart.py` 第 9 行", " [no such line: src/cart.py has 2]"),
        ("`src/cart.py` 第 9 个函数, `src/*_test.py`, src/**/a.py, a Makefile", ""),
        ("`app/(shop)/[id]/gone.tsx:1`", " [no such file: app/(shop)/[id]/gone.tsx]"),
        ("`Dockerfile:9`", " [no such file: Dockerfile]"),
        ("`art.py`", " [no such file: art.py]"),
        ("见lib/cart.py", " [no such file: lib/cart.py]"),
        ("`文档/缺失.md:3`", " [no such file: 文档/缺失.md]"),
    ],
)
def test_citations(user, text, mark):
    user.write("project/src/cart.py", "def total():\n    return 90\n")
    user.write("project/文档/说明.md", "说明")
    assert Citations(Project(user.project), "en").mark(text) == text + mark
