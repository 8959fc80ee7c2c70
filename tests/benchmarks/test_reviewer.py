"""The reviewer's benchmarks, on a corpus of two. The model is scripted, so this tests the counting alone."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.models import ScriptedModel

CONCERN = {"severity": "concern", "note": "The export lost its header row.", "evidence": "header row is missing"}


def trajectory(name, output, exit_code):
    step = {"say": "", "tool": "Bash", "input": {"command": "./export"}, "output": output}
    steps = [step | {"exit_code": exit_code, "error": bool(exit_code)}]
    return {"id": name, "turns": [{"prompt": "Export the table", "answer": "Exported.", "steps": steps}]}


@pytest.fixture
def benchmark(user):
    finding = {"id": "bad", "kind": "other", "turn": 0, "step": 0, "related_steps": [], "evidence": ""}
    folder = user.write("corpus/labels.json", {"findings": [finding], "clean": [{"id": "good"}]}).parent
    lines = map(json.dumps, [trajectory("bad", CONCERN["evidence"], 1), trajectory("good", "12 rows", 0)])
    (folder / "two.jsonl.gz").write_bytes(gzip.compress("\n".join(lines).encode()))

    def run(name, stdin="", env=None):
        return subprocess.run(
            [sys.executable, "-m", f"benchmarks.{name}", folder],
            cwd=Path(__file__).parents[2],
            env=user.env | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )

    return run


def test_the_input_benchmark_fails_when_the_share_is_too_high(benchmark):
    result = benchmark("reviewer_input")
    assert "cited steps shown: 1 of 1" in result.stdout
    assert result.returncode == 1


def test_notes_are_set_against_the_labels(benchmark):
    with ScriptedModel() as model:
        model.default = lambda request: CONCERN if CONCERN["evidence"] in request.text else {"severity": "none"}
        result = benchmark("reviewer", "y\n", model.env())
    assert result.returncode == 0, result.stderr
    assert "flagged trajectories with a concern or blocker: 1 of 1" in result.stdout
    assert "clean trajectories with a concern or blocker: 0 of 1" in result.stdout
    assert "a note quotes: 1 of 1" in result.stdout
    assert "tokens: 200 in" in result.stdout


def test_it_tells_the_cost_and_spends_nothing_without_a_yes(benchmark):
    with ScriptedModel() as model:
        result = benchmark("reviewer", env=model.env())
    assert "2 reviews by reviewer at 127.0.0.1: about" in result.stdout
    assert model.requests == []


def test_failed_reviews_do_not_count_as_silence(benchmark):
    with ScriptedModel() as model:
        model.default = 401
        result = benchmark("reviewer", "y\n", model.env())
    assert "clean trajectories with a concern or blocker: 0 of 0" in result.stdout
    assert result.returncode == 1


def test_without_a_reviewer_it_says_what_to_do(benchmark):
    assert "zcode-advisor setup" in benchmark("reviewer").stderr
