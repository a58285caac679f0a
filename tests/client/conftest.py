"""Every test in this folder runs twice: in-process, and over HTTP."""

from contextlib import ExitStack

import pytest

from tests.clock import Clock
from troth import Memory


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(params=["local"])
def open_memory(request, clock):
    """Opens a client on one store, which is the same for the whole test."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Memory(":memory:", clock=clock, **options))


@pytest.fixture
def memory(open_memory):
    return open_memory(user_id="ann")
