"""One JupyterLab and one Chromium for each file of browser tests."""

import os
from contextlib import ExitStack

import pytest

from tools.lab import NoBrowserError, open_lab


@pytest.fixture(scope="module")
def running_lab():
    with ExitStack() as stack:
        try:
            lab = stack.enter_context(open_lab())
        except NoBrowserError as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
        yield lab


@pytest.fixture
def lab(running_lab):
    """Any console error or outside request fails the test that caused it."""
    yield running_lab
    problems = running_lab.problems[:]
    running_lab.close()
    running_lab.problems.clear()
    assert problems == []
