import pytest

from troth import Memory


@pytest.fixture
def unbound():
    with Memory(":memory:") as memory:
        yield memory


@pytest.fixture
def memory(unbound):
    return unbound.for_user("alice")


def values(memory):
    """Of every claim that was stored, repeats included."""
    return [fact.value for fact in memory.facts(state="all", repeats=True)]


def stored(memory, thread=None):
    return [(message.role, message.text) for message in memory.messages(thread)]
