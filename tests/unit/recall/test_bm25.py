import random

import pytest

from troth._recall.bm25 import BM25


def search(bm25, query, limit=5, having=()):
    return bm25.search(bm25.weights(dict.fromkeys(query.split(), 1.0)), limit, having)


def index_of(*documents):
    bm25 = BM25()
    for key, document in enumerate(documents):
        bm25.put(key, document.split())
    return bm25


def test_a_rare_word_counts_for_more_and_a_long_document_for_less():
    bm25 = index_of("red car", "blue bus", "blue car", "red car with a dent in it", "blue van")
    assert list(search(bm25, "red blue", 3)) == [0, 3, 4]


def test_of_equal_matches_the_newest_is_first():
    assert list(search(index_of(*["plan"] * 500), "plan", 3)) == [499, 498, 497]


def test_an_old_document_with_two_common_words_beats_those_with_one():
    bm25 = index_of("red car", *["red bus", "blue car"] * 500)
    assert next(iter(search(bm25, "red car"))) == 0


@pytest.mark.parametrize("seed", range(5))
def test_it_finds_what_scoring_every_document_would(seed):
    """With documents of one length, through puts and removals, with and without a filter."""
    picks, bm25, documents = random.Random(seed), BM25(), {}
    words = [f"w{n}" for n in range(300)]
    odds = [1 / (n + 1) for n in range(300)]
    for step in range(3000):
        key = picks.randrange(1200)
        if picks.random() < 0.15:
            bm25.remove(key)
            documents.pop(key, None)
        else:
            documents[key] = [*list(dict.fromkeys(picks.choices(words, odds, k=60)))[:5], picks.choice("ab")]
            bm25.put(key, documents[key])
        if step % 100 == 99:
            weights = bm25.weights(dict.fromkeys(picks.choices(words, odds, k=5), 1.0))
            having = picks.choice([[], ["a"]])
            every = bm25.scores([key for key in documents if {*having} <= {*documents[key]}], weights)
            best = sorted(filter(None, every.values()), reverse=True)[:10]
            assert list(bm25.search(weights, 10, having).values()) == pytest.approx(best)
