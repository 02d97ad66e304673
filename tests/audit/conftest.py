import pytest
from support import configure


@pytest.fixture(autouse=True)
def turned_on(cell):
    configure(cell, 'extensions = ["audit"]')
