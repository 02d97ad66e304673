import pytest
from web.helpers import Site

from agent_si import settings


@pytest.fixture(autouse=True)
def turned_on(cell):
    settings.turn_on(cell.folders, "web")


@pytest.fixture
def site(turned_on):
    with Site() as running:
        yield running
