"""A stand-in ZCode window with the real controller attached. Elements are JavaScript expressions, as `Page` takes."""

import contextlib
import json
import subprocess

import pytest

from tests.support.chromium import Chromium, stand_in
from tests.support.user import eventually

ALL_BADGES = "document.querySelectorAll('[data-zcode-advisor]')"


class Badge:
    """That of one session's pane or, with no session, the first in the page."""

    def __init__(self, page, session=None):
        self.page = page
        self.host = f"{f'pane({json.dumps(session)})' if session else 'document'}.querySelector('[data-zcode-advisor]')"
        self.button, self.panel = self.part(".badge"), self.part("[popover]")

    def part(self, selector):
        return f"{self.host}.shadowRoot.querySelector({json.dumps(selector)})"

    def control(self, key):
        return self.part(f'[data-key^="{key}"]')

    def shows(self, **attributes):
        for name, value in attributes.items():
            self.page.until(f"{self.host}.dataset.{name} === {json.dumps(value)}")

    def tooltip_has(self, text):
        return self.page.until(f"(title => title.includes({json.dumps(text)}) && title)({self.button}.title)")

    def panel_has(self, text):
        return self.page.until(f"(text => text.includes({json.dumps(text)}) && text)({self.panel}.innerText)")

    def open(self):
        self.page.click(self.button)
        self.page.until(self.control("settings"))
        return self

    def click(self, key):
        self.page.click(self.control(key))


class Desktop(contextlib.ExitStack):
    def __init__(self, user):
        super().__init__()
        self.user = user

    def start(self, *sessions, lexical=False, port=0):
        self.url = f"{stand_in(self.user.home, lexical=lexical).as_uri()}?sessions={','.join(sessions)}"
        self.browser = self.enter_context(Chromium(self.user.home / "profile", self.url, port))
        self.page = self.browser.page()
        return self.page

    def serve(self):
        """Returns once a controller has been told the port, be it this process or one that ran already."""
        command = [*self.user.command, "serve", "--debug-port", str(self.browser.port)]
        process = self.enter_context(subprocess.Popen(command, env=self.user.env, stdout=subprocess.PIPE))
        self.callback(process.kill)
        assert process.stdout.readline()
        return process

    def attach(self, *sessions, **options):
        """A badge for each session, which has heard from the controller."""
        self.start(*sessions, **options)
        self.serve()
        badges = [Badge(self.page, session) for session in sessions]
        for badge in badges:
            badge.tooltip_has("\n")
        return badges

    def has_badges(self, count):
        self.page.until(f"{ALL_BADGES}.length === {count}")

    def problem(self, code):
        def listed():
            return [one for one in self.user.json("status")["problems"] if one["code"] == code]

        return eventually(listed)[0]


@pytest.fixture
def desktop(user):
    with Desktop(user) as desktop:
        yield desktop
