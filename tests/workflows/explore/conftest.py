import pytest

from attnframe.workflows.explore.server import explore


@pytest.fixture
def served():
    """Starts `explore`, and stops it after the test."""
    started = []

    def start(*arguments, **options):
        started.append(explore(*arguments, browser=False, **options))
        return started[-1]

    yield start
    for each in started:
        each.close()
