"""How nbval reads the student notebooks."""

import pytest

collect_ignore = ["notebooks/solutions", "notebooks/source"]


def pytest_collectstart(collector):
    """A figure is compared by its text form, since its JSON can differ in the last bit."""
    if collector.path.suffix == ".ipynb":
        collector.skip_compare += ("application/vnd.plotly.v1+json",)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """Start a lesson's kernel without progress bars, as they depend on the machine's speed."""
    with pytest.MonkeyPatch.context() as patch:
        if item.path.suffix == ".ipynb":
            patch.setenv("TQDM_DISABLE", "1")
        return (yield)
