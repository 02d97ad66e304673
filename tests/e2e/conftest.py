import pytest
from e2e.rig import INSTALLED, Rig


@pytest.fixture(autouse=True)
def programs():
    if not INSTALLED:
        pytest.skip("needs the real programs: run `.ci/harnesses DIR`, then set AGENT_SI_HARNESSES=DIR")


@pytest.fixture
def unwired(programs, home):
    rig = Rig(home)
    yield rig
    rig.close()


@pytest.fixture
def rig(unwired):
    unwired.agent_si("add")
    return unwired
