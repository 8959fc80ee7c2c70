import errno
import socket
import subprocess
import sys

from companion.controller import panel
from companion.controller.advisor import Advisor


async def test_a_refused_bind_is_only_a_problem(monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "forbidden by a firewall")

    advisor = Advisor()
    monkeypatch.setattr(socket, "create_server", refuse)
    async with panel.serving(advisor):
        assert advisor.url is None
        assert "forbidden by a firewall" in advisor.problems["panel"].message.en
    await advisor.close()


def test_the_controller_loads_no_web_server_or_web_view_to_start():
    code = "import sys, companion.controller.service; print({'aiohttp.web', 'webview'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
