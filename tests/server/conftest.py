from contextlib import ExitStack

import httpx
import pytest

from tests.server.harness import make_key, serve_engine
from troth import Memory
from troth._engine import Engine


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def engine():
    engine = Engine.open(":memory:")
    yield engine
    engine.close()


@pytest.fixture
def url(engine):
    with serve_engine(engine) as url:
        yield url


@pytest.fixture
def key(engine):
    return make_key(engine)


@pytest.fixture
def memory(url, key):
    with Memory(url, api_key=key, user_id="ann") as memory:
        yield memory


@pytest.fixture
def http(url, key):
    with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, trust_env=False) as client:
        yield client
