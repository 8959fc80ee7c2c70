"""Clients of a running controller's panel API: plain HTTP, and the settings page in Chromium."""

import contextlib
import http.client
import json
import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from companion.transport import client
from tests.support.chromium import Chromium


def over_socket(operation, **arguments):
    return client.call({"operation": operation, "arguments": arguments, "locale": "en", "env": {}})


def saved(user):
    file = user.home / ".zcode/advisor.config.json"
    return json.loads(file.read_bytes()) if file.exists() else {}


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def result(self):
        assert self.status == 200, self.body
        return json.loads(self.body)["result"]

    @property
    def error(self):
        return json.loads(self.body)["error"]


class Panel:
    def __init__(self, user):
        client.start_controller()
        self.user = user
        self.token_file = user.home / ".zcode/advisor/run/panel-token"
        self.token = self.token_file.read_text()
        self.url = over_socket("status")["result"]["controller"]["url"]
        self.port = urlsplit(self.url).port

    def link(self):
        return over_socket("window-link")["result"]["link"]

    def get(self, route, headers=None):
        return self.request("GET", f"/api/{route}", None, headers)

    def post(self, route, body=None, headers=None):
        return self.request("POST", f"/api/{route}", body, headers)

    def request(self, method, path, body=None, headers=None):
        with self.opened(method, path, body, headers) as response:
            return Answer(response.status, response.headers, response.read())

    @contextlib.contextmanager
    def opened(self, method, path, body=None, headers=None):
        """A header that is None is left out."""
        given = {"X-Advisor-Token": self.token} | (headers or {})
        data = json.dumps(body) if isinstance(body, dict) else body
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, data, {name: value for name, value in given.items() if value is not None})
            with connection.getresponse() as response:
                yield response

    @contextlib.contextmanager
    def page(self):
        with Chromium(self.user.home / f"profile-{os.urandom(4).hex()}", self.link()) as browser:
            yield SettingsPage(browser)


class SettingsPage:
    """Controls are named by their ids."""

    def __init__(self, browser):
        self.browser, self.tab = browser, browser.page()

    def open(self, section):
        self.click(f"open-{section}")
        self.tab.until(f"{_element(section)}.ariaBusy === 'false'")

    def click(self, id):
        self.tab.click(_element(id))

    def type(self, id, text, end="Enter"):
        """In one step, since a redraw in between could undo the selection."""
        box = _element(id)
        self.tab.until(f"{box}.focus(), {box}.select(), document.execCommand('insertText', false, {json.dumps(text)})")
        self.tab.press(*filter(None, [end]))

    def pick(self, id, value):
        self.tab.until(f"[...{_element(id)}.options].some(option => option.value === {json.dumps(value)})")
        self.tab.evaluate(
            f"{_element(id)}.value = {json.dumps(value)}; {_element(id)}.dispatchEvent(new Event('change'))"
        )

    def read(self, id, name="value"):
        return self.tab.evaluate(f"{_element(id)}?.{name}")

    @property
    def text(self):
        return self.tab.evaluate("document.body.innerText")

    def sees(self, text):
        return self.tab.until(f"document.body.innerText.includes({json.dumps(text)})")


def _element(id):
    return f"document.getElementById({json.dumps(id)})"
