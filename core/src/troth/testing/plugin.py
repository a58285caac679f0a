"""A pytest plugin. Load it with `-p troth.testing.plugin`, or through `pytest_plugins`.

It turns the frameworks' telemetry off, fails any test that tries to leave loopback unless that test
is marked `network`, and has the fixtures that the conformance suite stands on.
"""

import os
import sys
from collections.abc import Iterator

import pytest

from troth.testing._offline import TELEMETRY_OFF, LoopbackGuard
from troth.testing._scripted import ScriptedModel
from troth.testing._store import SharedStore

_guard = LoopbackGuard()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "network: may reach other machines")
    config.addinivalue_line("markers", "row(number): the conformance behaviour that a test belongs to")
    os.environ.update(TELEMETRY_OFF)
    sys.addaudithook(_guard)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("troth_server_python", "the interpreter that has troth[server], if this one doesn't")


@pytest.fixture(autouse=True)
def _stay_on_loopback(request: pytest.FixtureRequest) -> Iterator[None]:
    _guard.active, _guard.stopped = request.node.get_closest_marker("network") is None, []
    yield
    _guard.active = False
    if _guard.stopped:
        pytest.fail(f"This test tried to leave loopback, for {', '.join(sorted(set(_guard.stopped)))}.")


@pytest.fixture(scope="session")
def _shared_model() -> Iterator[ScriptedModel]:
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def scripted_model(_shared_model: ScriptedModel) -> ScriptedModel:
    """A model with no requests and no script. Its URL is the same for the whole run."""
    _shared_model.reset()
    return _shared_model


@pytest.fixture(scope="session")
def troth_store(
    tmp_path_factory: pytest.TempPathFactory, pytestconfig: pytest.Config
) -> Iterator[SharedStore]:
    """One database for the whole run, and a server process on it once a test asks for one."""
    other = pytestconfig.getini("troth_server_python")
    python = pytestconfig.rootpath / other if other else None
    store = SharedStore(
        tmp_path_factory.mktemp("troth"), python if python and python.exists() else sys.executable
    )
    yield store
    store.close()
