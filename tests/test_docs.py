"""The manual keeps up with the code."""

import json
import re
import subprocess
import sys

import pytest

from companion.controller.remedies import REASONS
from companion.core.settings import Settings
from tests.support.machine import ROOT

PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def test_the_command_reference_is_current(user):
    written = user.home / "commands.md"
    arguments = ["companion.cli.app", "utils", "docs", "--name", "zcode-advisor", "--title", "Commands"]
    subprocess.run([sys.executable, "-m", "typer", *arguments, "--output", written], check=True)
    assert page("commands") == written.read_text(encoding="utf-8"), "docs/contributing.md says how to regenerate it"


def test_every_setting_is_listed_with_its_default():
    for key, default in Settings().model_dump(mode="json").items():
        shown = "" if isinstance(default, dict) else f"`{json.dumps(default)}` "
        assert f"| `{key}` | {shown}|" in page("settings")


def test_every_drop_reason_is_explained():
    assert [reason for reason in REASONS if f"`{reason}" not in page("troubleshooting")] == []


@pytest.mark.parametrize("source", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(source):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", source.read_text(encoding="utf-8")):
        target = source.parent / path if path else source
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], path
