"""Finds a fact by a question that shares no word with it."""

from troth import Memory

facts = {"pet": "a labrador puppy", "car": "a red hatchback", "drink": "green tea", "sport": "tennis"}
with Memory(":memory:", user_id="alice", embedder="local") as memory:
    for predicate, value in facts.items():
        memory.set("user", predicate, value)
    for question, predicate in {"Which dog?": "pet", "Which vehicle?": "car"}.items():
        found = memory.recall(question, limit=1)
        assert found.facts[0].predicate == predicate, found
