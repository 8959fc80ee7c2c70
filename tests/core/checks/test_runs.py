import pytest

from companion.core.checks.runs import has_failed, read_run
from tests.core.checks.story import bash

UNITTEST = "Ran {} tests in 0.004s\n\n{}"
NODE = "# tests 2\n# pass {}\n# fail {}\n# cancelled 0"
CARGO = "test result: {}. {} passed; {} failed; 0 ignored; 0 measured; {} filtered out; finished in 0.00s"
MAVEN = "[INFO] Tests run: {}, Failures: {}, Errors: {}, Skipped: 0\n[INFO] BUILD {}"
SUMMARIES = {
    "pytest": {
        "passed": ["=== 3 passed, 1 xfailed, 2 warnings in 0.1s ===", "3 passed in 61.20s (0:01:01)"],
        "failed": [
            "=== 1 failed, 2 passed in 0.1s ===",
            "2 passed, 1 error in 0.1s",
            "!!! Interrupted: 1 error during collection !!!",
            "FAILED tests/test_a.py::test_b - assert 0",
            "tests/test_a.py ..F.  [ 40%]",
            "bash: pytest: command not found",
        ],
        "empty": ["=== no tests ran in 0.01s ===", "4 deselected in 0.01s", "=== 2 skipped in 0.01s ==="],
        "unknown": ["", "tests/test_a.py ..."],
    },
    "python3 -m unittest discover": {
        "passed": [UNITTEST.format(2, "OK"), UNITTEST.format(2, "OK (skipped=1)")],
        "failed": [UNITTEST.format(2, "FAILED (errors=1)")],
        "empty": [UNITTEST.format(0, "OK"), UNITTEST.format(0, "NO TESTS RAN"), UNITTEST.format(2, "OK (skipped=2)")],
    },
    "python manage.py test shop": {
        "passed": [UNITTEST.format(2, "OK\nDestroying test database for alias 'default'...")],
        "failed": [UNITTEST.format(2, "FAILED (failures=1)\nDestroying test database for alias 'default'...")],
        "empty": ["Found 0 test(s).\n" + UNITTEST.format(0, "OK")],
    },
    "npx jest": {
        "passed": ["Test Suites: 1 passed, 1 total\nTests:       1 skipped, 2 passed, 3 total"],
        "failed": [
            "Tests:       1 failed, 1 passed, 2 total",
            "Test Suites: 1 failed, 2 total\nTests: 1 passed, 1 total",
        ],
        "empty": ["No tests found, exiting with code 1", "Tests:       2 skipped, 2 total", "Pattern: x - 0 matches"],
    },
    "pnpm vitest run": {
        "passed": [" Test Files  1 passed (1)\n      Tests  2 passed (2)"],
        "failed": ["      Tests  1 failed | 1 passed (2)", "      Tests  2 passed (2)\n     Errors  1 error"],
        "empty": ["No test files found, exiting with code 1", "      Tests  1 skipped (1)"],
    },
    "node --test": {
        "passed": [NODE.format(2, 0), NODE.format(2, 0).replace("#", "ℹ")],
        "failed": [NODE.format(1, 1), "✖ failing tests:"],
        "empty": [NODE.format(0, 0)],
    },
    "go test ./...": {
        "passed": ["?   \tshop/cmd\t[no test files]\nok  \tshop/cart\t(cached)"],
        "failed": ["FAIL\tshop/cart\t0.005s\nok  \tshop/tax\t0.002s", "FAIL\tshop/cart [build failed]"],
        "empty": ["ok  \tshop/cart\t0.002s [no tests to run]", "?   \tshop\t[no test files]"],
    },
    "cargo test": {
        "passed": [CARGO.format("ok", 2, 0, 0) + "\n" + CARGO.format("ok", 0, 0, 0)],
        "failed": [CARGO.format("FAILED", 1, 1, 0), "error: could not compile `shop` (lib test)"],
        "empty": [CARGO.format("ok", 0, 0, 2)],
        "unknown": [CARGO.format("ok", 0, 0, 0)],
    },
    "./mvnw -q test": {
        "passed": [MAVEN.format(3, 0, 0, "SUCCESS"), "[INFO] BUILD SUCCESS"],
        "failed": [MAVEN.format(3, 0, 1, "FAILURE"), MAVEN.format(3, 1, 0, "SUCCESS"), "[ERROR] [Help 1] http://x"],
        "empty": ["[INFO] No tests to run.\n[INFO] BUILD SUCCESS", "[INFO] Tests are skipped.\n[INFO] BUILD SUCCESS"],
    },
    r".\gradlew.bat :app:test": {
        "passed": ["BUILD SUCCESSFUL in 3s"],
        "failed": ["3 tests completed, 1 failed", "BUILD FAILED in 2s"],
        "empty": ["> Task :app:test NO-SOURCE\nBUILD SUCCESSFUL in 1s"],
    },
    "npx tsc --noEmit": {
        "passed": ["Found 0 errors. Watching for file changes."],
        "failed": ["a.ts(1,7): error TS2322: Type 'string' is wrong.", "Found 2 errors in 1 file."],
    },
}


@pytest.mark.parametrize(
    ("command", "outcome", "output"),
    [(c, outcome, text) for c, cases in SUMMARIES.items() for outcome, texts in cases.items() for text in texts],
)
def test_the_summary_decides_when_a_pipe_hides_the_exit_code(command, outcome, output):
    call = bash(f"{command} 2>&1 | tail -5", output)
    assert read_run(call).outcome == outcome
    assert has_failed(call) == (outcome == "failed")


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("cd api && CI=1 timeout 60 uv run --with x pytest -q", "test"),
        ("bash -lc 'source .venv/bin/activate; python3.12 -m pytest'", "test"),
        (r"& .venv\Scripts\python.exe -m pytest", "test"),
        ("npm run test:unit", "test"),
        ("make test", "test"),
        ("./scripts/run_tests.sh", "test"),
        ("npm run build", "build"),
        ("cargo check", "build"),
        ("mvn package -DskipTests", "build"),
        ("pip install pytest", None),
        ("npm install test", None),
        ("pytest --collect-only", None),
        ("grep -rn pytest .", None),
        ("git commit -m 'run pytest'", None),
        ("cat > notes.md <<EOF\npytest\nEOF", None),
    ],
)
def test_which_commands_are_runs(command, kind):
    run = read_run(bash(command))
    assert (run and run.kind) == kind


@pytest.mark.parametrize(
    ("call", "outcome"),
    [
        (bash("npm test"), "passed"),
        (bash("npm test", "something odd", 1), "failed"),
        (bash("npm test || true"), "unknown"),
        (bash("pytest && git push", "3 passed in 0.1s\nrejected", 1), "passed"),
        (bash("pytest", "3 passed in 0.1s", background=True), "unknown"),
        (bash("docker compose exec web ./ci", "1 failed in 0.1s"), "failed"),
        (bash("python try_it.py", UNITTEST.format(2, "OK")), "passed"),
        (bash("cat old.log", "1 failed in 0.1s"), None),
        (bash("./health", "OK"), None),
        (bash("pytest -v", "a.py::test_x FAILED\n" * 700 + "700 failed in 2s"), "failed"),
    ],
)
def test_other_evidence_of_how_a_run_went(call, outcome):
    run = read_run(call)
    assert (run and run.outcome) == outcome
