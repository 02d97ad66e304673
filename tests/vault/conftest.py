import pytest
from vault.helpers import Vault


@pytest.fixture
def vault(home, cell):
    return Vault(home, cell)
