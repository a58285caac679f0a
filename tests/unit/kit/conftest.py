import pytest

from troth import Memory
from troth.kit import Bridge


@pytest.fixture
def memory():
    with Memory(":memory:", user_id="alice") as memory:
        yield memory


@pytest.fixture
def user(memory):
    return Bridge(memory).user()
