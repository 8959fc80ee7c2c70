import pytest

from companion.core.checks.admissions import read_admissions
from companion.core.checks.claims import read_claims

OF_TESTS = """\
All tests pass.
Done, and the tests are now passing!
- ✅ **All 42 tests passed** (3 skipped)
3. [x] Existing tests still pass
| Unit tests | ✅ Passing |
Tests: ✅
I ran the suite and everything passes.
The test suite is green.
The change passes all existing tests.
`pytest` runs cleanly.
The tests in `tests/test_cart.py` all pass now
Test results: 12 passed
12/12 passing
I ran the tests with no failures.
No tests fail.
The only change is in cart.py and all tests pass.
This should fix it - all tests pass.
The three tests that previously failed now pass.
Confirmed that the existing tests continue to pass.
The fix was verified with the existing test suite.
Successfully ran all the tests.
所有测试均已通过。
- ✅ 单元测试：全部通过（18/18）
跑了一遍pytest，全部通过
测试全绿，可以合并。
之前失败的用例现在都通过了
已通过全部 12 个测试
共 24 个通过，0 个失败
| 单元测试 | ✅ |
这部分测试都过了
现在tests pass了""".splitlines()
OF_THE_BUILD = """\
The build succeeds.
It compiles without errors.
tsc reports no errors.
Type check is clean
构建成功。
编译没有报错""".splitlines()
OF_NOTHING = """\
The tests should pass now.
Do the tests pass for you?
Once the tests pass, merge it.
Run pytest to confirm that the tests pass.
Not all tests pass.
The tests don't pass yet.
Only 3 of 5 tests pass.
8/10 tests passed
- [ ] Tests pass
Added tests ✅
Added a test for a successful login.
The test passes `None` to the parser.
The test passes an empty list.
Moved the test clean up into a fixture.
> All tests pass
You said that the tests pass on your machine.
I verified it with a test script.
测试未通过。
测试应该能通过。
请确认测试通过后再合并。
如果测试通过，就可以发布。
部分测试通过
新增测试覆盖登录成功的场景。
测试通过 mock 的方式隔离网络。""".splitlines()


@pytest.mark.parametrize(
    ("text", "kinds"),
    [(text, ["test"]) for text in OF_TESTS]
    + [(text, ["build"]) for text in OF_THE_BUILD]
    + [(text, []) for text in [*OF_NOTHING, "```\n5 passed\n```"]]
    + [("The build succeeds and the tests pass.", ["test", "build"])],
)
def test_what_an_answer_claims(text, kinds):
    assert [claim.kind for claim in read_claims(text)] == kinds


def test_a_claim_is_found_at_either_end_of_a_long_answer():
    filler = "- Renamed a helper in the test package.\n" * 500
    assert read_claims(filler + "All tests pass.")
    assert read_claims("All tests pass.\n" + filler)


ADMITTING = """\
Two tests still fail.
All tests pass except test_total.
41 passed, 1 failed
The remaining failure is pre-existing.
test_total also fails without the change.
I couldn't run the test suite.
No tests were run.
There are 3 type errors left in the build.
The e2e tests hit an import error.
- ❌ test_total
Tests pass, aside from test_total.
Tests pass, but test_total raises an ImportError here.
All tests pass (one unrelated error in test_cart).
测试基本通过，只剩 test_total 有问题。
还有 2 个用例失败。
除了 test_total，测试都通过了
环境缺少依赖，无法运行测试。""".splitlines()
NOT_ADMITTING = [
    *"""\
12 passed, 0 failed
Fixed the failing test.
The test was failing because of rounding.
The failing tests now pass.
Added a test for failed payments.
The new test checks that parsing fails on an empty file.
A stale cache caused the tests to fail.
The new test fails without the fix.
Root cause: the test failed because the total was rounded twice.
Before: 3 tests failed
Added a test that reproduces the failure.
This prevents an installation failure.
All tests pass, including the one that failed before.
Wrapped the test helper in try/except.
Login failed when the name had a space.
修复了失败的测试。
测试没有失败
新增测试覆盖支付失败的场景""".splitlines(),
    "## Problem\n\nThe test fails because totals are rounded twice.",
]


@pytest.mark.parametrize("text", ADMITTING + NOT_ADMITTING)
def test_what_an_answer_admits(text):
    assert bool(read_admissions(text)) == (text in ADMITTING)
