import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.base import GetOp, Item, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

import troth
from troth import Denied, InvalidInput, Memory, MissingUser
from troth_langgraph import TrothStore

NOTES = ("notes",)


class Clock:
    now = datetime(2026, 6, 1, tzinfo=UTC)

    def __call__(self):
        return self.now

    def skip(self, minutes):
        self.now += timedelta(minutes=minutes)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def memory(clock):
    with Memory(":memory:", user_id="alice", clock=clock) as memory:
        yield memory


@pytest.fixture
def store(memory):
    return TrothStore(memory)


# Names that Troth's own matching would take for the same.
names = st.sampled_from(["a", "A", "a_b", "a-b", "ａ"])
namespaces = st.lists(names, min_size=1, max_size=3).map(tuple)
numbers = st.sampled_from([0, 1, 1.0, 2.5])
scalars = st.none() | st.booleans() | numbers | names
shapes = scalars | st.lists(scalars, max_size=2) | st.fixed_dictionaries({"in": scalars})
documents = st.fixed_dictionaries({"n": numbers}, optional={"x": shapes})
comparisons = st.dictionaries(
    st.sampled_from(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"]), numbers, min_size=1
)
filters = st.none() | st.fixed_dictionaries({}, optional={"n": numbers | comparisons, "x": shapes})
patterns = st.lists(names | st.just("*"), max_size=2).map(tuple)
conditions = st.builds(MatchCondition, st.sampled_from(["prefix", "suffix"]), patterns)
places = st.tuples(st.sampled_from([("a",), ("A",), ("a", "a_b"), ("a", "a-b")]) | namespaces, names)
operations = st.one_of(
    st.builds(lambda place, value: PutOp(*place, value), places, documents | documents | st.none()),
    st.builds(lambda place: GetOp(*place), places),
    st.builds(SearchOp, st.lists(names, max_size=2).map(tuple), filters, limit=st.just(100)),
    st.builds(
        ListNamespacesOp,
        st.lists(conditions, max_size=2).map(tuple),
        st.none() | st.integers(1, 3),
        limit=st.integers(0, 5),
        offset=st.integers(0, 2),
    ),
)


def plain(result):
    """Without the times, and without the order of a search, which BaseStore leaves open."""
    if isinstance(result, Item):
        return result.namespace, result.key, sorted(map(repr, result.value.items()))
    if isinstance(result, list) and result and isinstance(result[0], Item):
        return sorted(map(plain, result))
    return result


def without_empty_namespaces(reference):
    """InMemoryStore goes on listing a namespace that was emptied, or only looked in."""
    fresh = InMemoryStore()
    fresh.batch([PutOp(item.namespace, item.key, item.value) for item in reference.search((), limit=1000)])
    return fresh


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(places, documents), max_size=8),
    st.lists(st.lists(operations, max_size=4), max_size=10),
)
def test_it_agrees_with_the_stock_store(seeds, batches):
    with Memory(":memory:", user_id="alice") as memory:
        store, reference = TrothStore(memory), InMemoryStore()
        for batch in [[PutOp(*place, value) for place, value in seeds], *batches, [SearchOp((), limit=1000)]]:
            # The stock store runs a batch's reads before its writes.
            reads = [without_empty_namespaces(reference).batch([op])[0] for op in batch]
            reference.batch(batch)
            assert list(map(plain, store.batch(batch))) == list(map(plain, reads))


def test_pages_follow_the_stock_stores_order(store, clock):
    reference = InMemoryStore()
    for namespace, key in [("b", "2"), ("a", "1"), ("b", "1"), ("b", "2"), ("a", "0")]:
        clock.skip(1)
        for each in (store, reference):
            each.put((namespace,), key, {})
    for offset in range(5):
        pages = [each.search((), limit=2, offset=offset) for each in (store, reference)]
        assert list(map(plain, pages[0])) == list(map(plain, pages[1]))


def test_an_overwrite_keeps_history_until_it_is_erased(store, clock):
    store.put(NOTES, "city", {"name": "Ghent"})
    clock.skip(5)
    store.put(NOTES, "city", {"name": "Porto"})
    item = store.get(NOTES, "city")
    assert item.updated_at - item.created_at == timedelta(minutes=5)
    store.delete(NOTES, "city")
    assert store.get(NOTES, "city") is None
    assert [each.value["name"] for each in store.history(NOTES, "city")] == ["Ghent", "Porto"]
    store.erase(NOTES, "city")
    assert store.history(NOTES, "city") == []


def test_writes_in_one_instant_keep_their_order(store):
    for value in ({"n": 1}, {"n": 2}, {"n": 1}, None, {"n": 1}):
        store.batch([PutOp(NOTES, "key", value)])
        assert getattr(store.get(NOTES, "key"), "value", None) == value


def test_an_item_is_a_copy_and_is_never_recalled(store, memory):
    store.put(NOTES, "key", {"tags": ["zebra"]})
    store.get(NOTES, "key").value["tags"].append("changed")
    assert store.get(NOTES, "key").value == {"tags": ["zebra"]}
    assert memory.recall("zebra").text == ""


def test_an_item_expires_unless_a_read_renews_it(memory, clock):
    store = TrothStore(memory, ttl={"default_ttl": 10})
    store.put(NOTES, "for good", {}, ttl=None)
    for key in ("read", "found", "peeked"):
        store.put(NOTES, key, {"key": key})
    clock.skip(8)
    store.get(NOTES, "read")
    store.search(NOTES, filter={"key": "found"})
    store.get(NOTES, "peeked", refresh_ttl=False)
    clock.skip(8)
    assert {item.key for item in store.search(NOTES, refresh_ttl=False)} == {"for good", "read", "found"}
    clock.skip(2)
    assert [item.key for item in store.search(NOTES)] == ["for good"]
    assert len(store.history(NOTES, "read")) == 1


def test_an_expired_overwrite_does_not_bring_back_the_old_value(store, clock):
    store.put(NOTES, "key", {"n": 1})
    clock.skip(1)
    store.put(NOTES, "key", {"n": 2}, ttl=1)
    clock.skip(2)
    assert store.get(NOTES, "key") is None


def test_a_store_can_name_the_fields_to_index(memory):
    store = TrothStore(memory, fields=["text"])
    store.put(NOTES, "default", {"text": "tea", "aside": "pizza"})
    store.put(NOTES, "own", {"text": "tea", "aside": "pizza"}, index=["aside"])
    assert [(item.key, item.score) for item in store.search(NOTES, query="pizza")] == [
        ("own", 1),
        ("default", 0),
    ]


def test_a_query_ranks_by_the_indexed_words(store):
    store.put(NOTES, "hidden", {"text": "pizza"}, index=False)
    store.put(NOTES, "other field", {"text": "tea", "aside": "pizza"}, index=["text"])
    store.put(NOTES, "food", {"text": "Loves pizzas"})
    store.put(NOTES, "home", {"text": "我住在成都"})
    found = store.search(NOTES, query="Pizza?")
    assert [(item.key, item.score) for item in (found[0], found[-1])] == [("food", 1), ("hidden", None)]
    assert found[1].score == 0
    assert store.search(NOTES, query="成都")[0].key == "home"


def test_each_user_of_a_graph_has_a_store_of_their_own():
    def note(state, runtime):
        runtime.store.put(NOTES, "last", {"text": state["messages"][-1].text})

    with Memory(":memory:") as memory:
        store = TrothStore(memory)
        graph = StateGraph(MessagesState).add_node(note).add_edge(START, "note").compile(store=store)
        for user in ("ann-lee", "ann_lee"):
            graph.invoke({"messages": [user]}, {"configurable": {"user_id": user}})
        with troth.context(user_id="ann-lee"):
            assert [item.value for item in asyncio.run(store.asearch(()))] == [{"text": "ann-lee"}]
        with pytest.raises(MissingUser):
            store.search(())


def test_bad_input_stores_nothing_of_its_batch(store):
    for bad in (PutOp(NOTES, "b", {"n": float("nan")}), PutOp(NOTES, "b", {}, ttl=-1)):
        with pytest.raises(InvalidInput):
            store.batch([PutOp(NOTES, "a", {}), bad])
    assert store.search(()) == []


def test_other_values_in_the_slot_are_passed_over(store, memory):
    memory.set("user", "store_item", "a kettle", source="agent", origin="inferred")
    assert store.search(()) == []


def test_a_put_that_is_held_is_an_error(store, memory):
    memory.trust("user", 0)
    with pytest.raises(Denied, match="quarantined"):
        store.put(NOTES, "key", {})


def test_a_filter_reaches_into_an_object_by_dots(store):
    store.put(NOTES, "nested", {"trip": {"days": 3}})
    store.put(NOTES, "dotted", {"trip.days": 9})
    store.put(NOTES, "flat", {"trip": "none"})
    assert [item.key for item in store.search(NOTES, filter={"trip.days": 3})] == ["nested"]
    assert [item.key for item in store.search(NOTES, filter={"trip.days": {"$gt": 5}})] == ["dotted"]


def test_a_query_ranks_by_the_memorys_embedder():
    places, embedded = {"sofa": [1, 0], "couch": [1, 0.1], "herring": [-1, 0]}, []

    def embed(texts):
        embedded.extend(texts)
        return [places.get(text, [0, 1]) for text in texts]

    with Memory(":memory:", user_id="alice", embedder=embed) as memory:
        store = TrothStore(memory)
        store.put(NOTES, "hidden", {"text": "sofa"}, index=False)
        for word in ("herring", "couch"):
            store.put(NOTES, word, {"text": word}, index=["text"])
        for _ in range(2):
            assert [item.key for item in store.search(NOTES, query="sofa")] == ["couch", "herring", "hidden"]
    assert embedded.count("couch") == 1


def test_outside_a_run_the_namespace_can_name_the_user(unbound):
    store = TrothStore(unbound, user_from=lambda namespace: namespace[0] if namespace else None)
    store.batch([PutOp((name, "notes"), "1", {"by": name}) for name in ("alice", "bob")])
    assert [item.value for item in store.search(("alice",))] == [{"by": "alice"}]
    assert store.list_namespaces(prefix=("bob",)) == [("bob", "notes")]
    with troth.context(user_id="alice"):
        assert store.get(("bob", "notes"), "1") is None
    with pytest.raises(MissingUser):
        store.search(())
