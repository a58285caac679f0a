"""What must hold after any fault."""

from collections import Counter

from troth import Claim, Memory


def write(memory, item):
    """One group over a list and a single value. It's safe to send again."""
    claims = [Claim("user", "item", item, op="add", group="g"), Claim("user", "last", item, group="g")]
    memory.write(claims, idempotency_key=str(item))
    return item


def check(memory, acknowledged):
    """Returns the items that were stored without being acknowledged."""
    items, lasts = (
        [fact.value for fact in memory.facts(predicate=predicate, state="all", repeats=True)]
        for predicate in ("item", "last")
    )
    assert set(acknowledged) <= set(items), "an acknowledged write is lost"
    assert set(Counter(items).values()) <= {1}, "a write is there twice"
    assert items == lasts, "a group is not whole"
    assert memory.get("user", "last").values == items[-1:], "a slot has other than its one last value"
    assert memory.verify().ok
    return set(items) - set(acknowledged)


def check_afresh(target, acknowledged, **options):
    with Memory(target, user_id="ann", **options) as memory:
        return check(memory, acknowledged)
