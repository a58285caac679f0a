"""Finding items in a store: namespaces, filters and queries, as LangGraph defines them."""

import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from langgraph.store.base import ListNamespacesOp, MatchCondition, SearchOp, get_text_at_path

from troth import Fact, InvalidInput

_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_STEM_CHARS = 5

Similarity = Callable[[str, Sequence[str]], list[float]]


def list_namespaces(op: ListNamespacesOp, facts: Sequence[Fact]) -> list[tuple[str, ...]]:
    conditions = op.match_conditions or ()
    fitting = (each for each in map(_namespace, facts) if all(_fits(each, one) for one in conditions))
    return sorted({each[: op.max_depth] for each in fitting})[op.offset : op.offset + op.limit]


def search(
    op: SearchOp, facts: Sequence[Fact], similarity: Similarity | None
) -> list[tuple[Fact, float | None]]:
    """One page of items with their scores: best first, and otherwise by namespace, oldest first."""
    by_namespace: dict[tuple[str, ...], list[Fact]] = {}
    for fact in sorted(facts, key=lambda fact: fact.value["created_at"]):
        by_namespace.setdefault(_namespace(fact), []).append(fact)
    found = [
        fact
        for namespace, group in by_namespace.items()
        if namespace[: len(op.namespace_prefix)] == tuple(op.namespace_prefix)
        for fact in group
        if all(
            _matches(_field(fact.value["value"], name), wanted) for name, wanted in (op.filter or {}).items()
        )
    ]
    scores: Sequence[float | None] = [None] * len(found)
    if op.query:
        scores = _by_meaning(op.query, found, similarity) if similarity else _by_words(op.query, found)
    ranked = sorted(
        zip(found, scores, strict=True), key=lambda pair: math.inf if pair[1] is None else -pair[1]
    )
    return ranked[op.offset : op.offset + op.limit]


def _namespace(fact: Fact) -> tuple[str, ...]:
    return tuple(fact.value["namespace"])


def _fits(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    size = len(condition.path)
    labels = namespace[:size] if condition.match_type == "prefix" else namespace[len(namespace) - size :]
    return len(namespace) >= size and all(
        wanted in ("*", label) for wanted, label in zip(condition.path, labels, strict=True)
    )


def _field(value: Any, name: str) -> Any:
    """ "a.b" is the field b of the object a, unless a field has that very name."""
    if not isinstance(value, dict):
        return None
    head, dot, rest = name.partition(".")
    return _field(value.get(head), rest) if dot and name not in value else value.get(name)


def _matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict) and any(name.startswith("$") for name in wanted):
        return all(_compare(value, name, operand) for name, operand in wanted.items())
    if isinstance(wanted, dict):
        return isinstance(value, dict) and all(_matches(value.get(name), wanted[name]) for name in wanted)
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_matches, value, wanted))
    return bool(value == wanted)


def _compare(value: Any, name: str, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) == (name == "$eq")
    if name not in _ORDERINGS:
        raise InvalidInput(f"filter: {name} is not an operator; use $eq, $ne, {', '.join(_ORDERINGS)}")
    try:
        return bool(_ORDERINGS[name](float(value), float(operand)))
    except (TypeError, ValueError):
        # A missing field matches nothing. Two texts, such as dates, still compare.
        return isinstance(value, str) and isinstance(operand, str) and _ORDERINGS[name](value, operand)


def _by_meaning(query: str, facts: Sequence[Fact], similarity: Similarity) -> list[float | None]:
    """As in LangGraph's own stores, an item scores as its closest indexed field does."""
    fields = [_texts(fact) for fact in facts]
    scores = iter(similarity(query, [text for texts in fields for text in texts]))
    return [max([next(scores) for _ in texts], default=None) for texts in fields]


def _by_words(query: str, facts: Sequence[Fact]) -> Sequence[float | None]:
    """The share of the query's words that each item has, rare words counting for more."""
    wanted = _terms(query)
    shared = [
        None if fact.value["index"] is False else wanted & _terms(" ".join(_texts(fact))) for fact in facts
    ]
    counts = Counter(term for terms in shared for term in terms or ())
    weights = {term: math.log(1 + len(facts) / (counts[term] or 1)) for term in wanted}
    total = math.fsum(weights.values()) or 1
    return [None if terms is None else math.fsum(weights[term] for term in terms) / total for terms in shared]


def _texts(fact: Fact) -> list[str]:
    paths = [] if fact.value["index"] is False else fact.value["index"] or ["$"]
    return [text for path in paths for text in get_text_at_path(fact.value["value"], path) if text.strip()]


def _terms(text: str) -> set[str]:
    """The start of each word; and pairs of characters, for scripts that put no space between words."""
    words = re.findall(r"[^\W_]+", text.casefold())
    pairs = {word[at : at + 2] for word in words if max(word) >= "\u0e00" for at in range(len(word) - 1)}
    return {word[:_STEM_CHARS] for word in words} | pairs
