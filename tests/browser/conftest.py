"""One JupyterLab and one Chromium for each file of browser tests."""

import os
from contextlib import ExitStack

import pytest

from tools.lab import NoBrowserError, open_browser, open_lab


def unless_no_browser(opening):
    with ExitStack() as stack:
        try:
            opened = stack.enter_context(opening)
        except NoBrowserError as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
        yield opened


@pytest.fixture(scope="module")
def chromium():
    yield from unless_no_browser(open_browser())


@pytest.fixture(scope="module")
def running_lab():
    yield from unless_no_browser(open_lab())


@pytest.fixture
def lab(running_lab):
    """Any console error or outside request fails the test that caused it."""
    yield running_lab
    problems = running_lab.problems[:]
    running_lab.close()
    running_lab.problems.clear()
    assert problems == []
