"""Opt-in tests, and the rule that under CI nothing is skipped."""

import pytest

from tests.support.machine import UNDER_CI


def pytest_addoption(parser):
    parser.addoption("--opt-in", action="append", default=[], metavar="NAME", help="also run the tests marked so")


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        mark = item.get_closest_marker("opt_in")
        return mark is None or mark.args[0] in config.getoption("--opt-in")

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if UNDER_CI and report.skipped:
        report.outcome = "failed"
        report.longrepr = f"A skip fails under CI. {report.longrepr[-1]}"
    return report
