"""Recall with an embedder. Most tests use a toy that knows which words go together."""

import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from tests.unit.reading.llm.provider import Provider, failure, respond
from troth import Claim, InvalidInput, Memory
from troth._providers import minilm
from troth._providers.embedding import PROBE, EmbeddingFailed, resolve_embedder

TOPICS = [("dog", "beagle", "poodle"), ("live", "oslo", "rome"), ("work", "norvik"), ("sentence",)]
FACTS = [Claim("user", "pet", "beagle"), Claim("user", "city", "Oslo"), Claim("user", "employer", "Norvik")]


class Toy:
    def __init__(self, topics=TOPICS):
        self.topics, self.seen, self.on_call = topics, [], lambda texts: None

    def __call__(self, texts):
        self.on_call(texts)
        self.seen += texts
        return [[sum(word in text.lower() for word in topic) for topic in self.topics] for text in texts]


@pytest.fixture
def path(tmp_path):
    with Memory(tmp_path / "memory.db", user_id="ann") as memory:
        memory.write(FACTS)
    return tmp_path / "memory.db"


def best(memory, query="Do I have a dog?", **options):
    recall = memory.recall(query, limit=1, **options)
    assert recall.warnings == []
    return recall.facts[0].value


def stored_vectors(path):
    with closing(sqlite3.connect(path)) as database:
        return [sealed for (sealed,) in database.execute("SELECT sealed FROM vectors")]


def test_a_paraphrase_is_found_and_facts_are_embedded_as_sentences(path):
    toy = Toy()
    with Memory(path, user_id="ann", embedder=toy) as memory:
        assert (best(memory), best(memory, "Where do I live?")) == ("beagle", "Oslo")
        assert best(memory, subject="user") == "beagle"
    assert "My pet is beagle." in toy.seen


def test_an_embedder_does_not_push_an_exact_match_out_of_first_place(path):
    with Memory(path, user_id="ann", embedder=Toy([("beagle", "which"), ("ticket",)])) as memory:
        memory.write([Claim(f"order {n}", "code", f"K{n}") for n in range(4470, 4475)])
        assert best(memory, "Which is the code of order 4471?") == "K4471"


def test_only_a_recall_embeds_and_only_what_is_new(path):
    with Memory(path, user_id="ann", embedder=Toy()) as memory:
        best(memory)
    toy = Toy()
    with Memory(path, user_id="ann", embedder=toy) as memory:
        memory.set("user", "pet", "poodle")
        assert toy.seen == []
        assert best(memory, "dog") == best(memory, "dog") == "poodle"
    assert toy.seen == ["dog", PROBE, "My pet is poodle.", "dog"]


@pytest.mark.parametrize("topics", [TOPICS[::-1], [*TOPICS, ("tea",)]], ids=["same size", "another size"])
def test_a_changed_embedder_embeds_again_and_the_old_vectors_go(path, topics):
    for toy in (Toy(), Toy(topics)):
        with Memory(path, user_id="ann", embedder=toy) as memory:
            assert best(memory) == "beagle"
        assert len(stored_vectors(path)) == len(FACTS) + 1


def test_an_embedder_may_change_while_the_memory_is_open(path):
    toy = Toy()
    with Memory(path, user_id="ann", embedder=toy) as memory:
        best(memory)
        toy.topics = [("tea",), *TOPICS]
        assert best(memory) == "beagle"


def test_damaged_vectors_are_made_again(path):
    with Memory(path, user_id="ann", embedder=Toy()) as memory:
        best(memory)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE vectors SET sealed = substr(sealed, 1, 9 * rowid)")
    with Memory(path, user_id="ann", embedder=Toy()) as memory:
        assert best(memory) == "beagle"


def test_a_failure_on_one_fact_loses_none_and_is_reported(path):
    def refuse(texts):
        if any("Oslo" in text for text in texts):
            raise RuntimeError("out of quota")

    toy = Toy()
    toy.on_call = refuse
    with Memory(path, user_id="ann", embedder=toy) as memory:
        recall = memory.recall("city")
        assert [fact.value for fact in recall.facts] == ["Oslo", "Norvik", "beagle"]
        [warning] = recall.warnings
        assert "fell back" in warning and "out of quota" in warning
        toy.on_call = lambda texts: None
        assert best(memory) == "beagle"


@pytest.mark.parametrize(
    "junk",
    [
        lambda texts: None,
        lambda texts: [],
        lambda texts: [[] for _ in texts],
        lambda texts: ["text" for _ in texts],
        lambda texts: [[float("nan")] for _ in texts],
        lambda texts: [[1.0] * len(text) for text in texts],
    ],
)
def test_junk_makes_recall_fall_back(path, junk):
    with Memory(path, user_id="ann", embedder=junk) as memory:
        recall = memory.recall("pet")
    assert (recall.facts[0].value, len(recall.warnings)) == ("beagle", 1)


def test_no_lock_is_held_while_embedding_and_an_erasure_meanwhile_is_honoured(path):
    def erase_from_another_thread(texts):
        if any("beagle" in text for text in texts):
            thread = threading.Thread(target=memory.erase, args=("user", "pet"))
            thread.start()
            thread.join(30)
            assert not thread.is_alive()

    toy = Toy()
    toy.on_call = erase_from_another_thread
    with Memory(path, user_id="ann", embedder=toy) as memory:
        recall = memory.recall("dog")
    assert ({fact.value for fact in recall.facts}, recall.warnings) == ({"Oslo", "Norvik"}, [])
    assert len(stored_vectors(path)) == 3  # those two, and the probe


def test_vectors_are_sealed_and_erasure_purges_them(path):
    with Memory(path, user_id="ann", embedder=Toy()) as memory:
        best(memory)
        assert stored_vectors(path)
        assert not any(bytes(8) in sealed for sealed in stored_vectors(path))  # each holds zeros
        memory.erase("user", "pet")
        assert len(stored_vectors(path)) == 3  # the other two, and the probe
        memory.erase(everything=True)
        assert stored_vectors(path) == []


def test_the_past_is_searched_by_meaning_too(path):
    with Memory(path, user_id="ann", embedder=Toy()) as memory:
        then = memory.facts()[0].recorded_at
        memory.set("user", "pet", "poodle")
        assert (best(memory, as_of=then), best(memory, valid_at=then)) == ("beagle", "beagle")
        assert best(memory) == "poodle"


def test_a_dump_is_searched_by_meaning(path, tmp_path):
    with Memory(path, user_id="ann") as memory:
        memory.export(tmp_path / "ann.jsonl")
    with Memory(tmp_path / "ann.jsonl", user_id="ann", embedder=Toy()) as memory:
        assert best(memory) == "beagle"


def test_an_openai_compatible_endpoint(path):
    def embeddings(handler):
        vectors = Toy()(provider.requests[-1].body["input"])
        respond({"data": [{"index": n, "embedding": one} for n, one in enumerate(vectors)][::-1]})(handler)

    with (
        Provider() as provider,
        Memory(path, user_id="ann", embedder=f"openai:small@{provider.url}/v1") as memory,
    ):
        provider.replies = [embeddings]
        assert best(memory) == "beagle"
        assert (provider.requests[0].path, provider.requests[0].body["model"]) == ("/v1/embeddings", "small")
        for reply, cause in [(failure(429), "429"), (respond({"data": 1}), "not a list of embeddings")]:
            provider.replies = [reply]
            assert cause in memory.recall("dog").warnings[0]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [(3, "a callable"), ("minilm", '"local"'), ("anthropic:x", "no embeddings"), ("acme:x", "provider:name")],
)
def test_a_bad_embedder_is_refused_at_open(spec, cause):
    with pytest.raises(InvalidInput, match=f"embedder: .*{cause}"):
        Memory(":memory:", embedder=spec)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(minilm, "find_spec", lambda name: None)
    with pytest.raises(InvalidInput, match=r'pip install "troth\[semantic\]"'):
        Memory(":memory:", embedder="local")


def test_a_folder_without_a_model_is_refused(tmp_path):
    pytest.importorskip("onnxruntime")
    with pytest.raises(InvalidInput, match=r"tokenizer\.json"):
        Memory(":memory:", embedder=f"local:{tmp_path}")


@pytest.fixture(params=["hub", "folder"])
def local(request):
    try:
        tokenizer, _ = minilm._download()
    except Exception as error:
        pytest.skip(f"the model can't be fetched: {error!r:.100}")
    return "local" if request.param == "hub" else f"local:{Path(tokenizer).parent}"


@pytest.mark.network
def test_the_local_model_finds_paraphrases_and_threads_them(path, local):
    with Memory(path, user_id="ann", embedder=local) as memory:
        assert (best(memory), best(memory, "Who do I work for?")) == ("beagle", "Norvik")
        for text in (
            "Pottery lessons are on Mondays.",
            "The boiler rattles.",
            "Ceramics class is Friday now.",
        ):
            memory.observe(text)
        notes = memory.recall("When is the clay course?").notes
    assert [(note.text[:7], note.earlier) for note in notes] == [
        ("Ceramic", False),
        ("Pottery", True),
        ("The boi", False),
    ]


@pytest.mark.parametrize("status", [400, 413, 422])
def test_a_refused_batch_is_halved_and_the_size_is_remembered(status):
    def capped(handler):
        texts = server.requests[-1].body["input"]
        is_refused = len(texts) > 32 or "poison" in texts
        (failure(status) if is_refused else respond({"data": [{"embedding": [1, 0]} for _ in texts]}))(
            handler
        )

    with Provider() as server:
        server.replies = [capped]
        embedder, texts = resolve_embedder(f"openai:small@{server.url}"), list(map(str, range(96)))
        assert [text for text, _ in embedder.each(texts, 2)] == texts
        with pytest.raises(EmbeddingFailed):
            list(embedder.each([*texts, "poison"], 2))
        server.requests.clear()
        assert len(list(embedder.each(texts, 2))) == 96
        assert [len(request.body["input"]) for request in server.requests] == [24] * 4
