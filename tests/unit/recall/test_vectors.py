import random

import pytest

from troth._providers import vectors
from troth._providers.vectors import VectorTable, cosine, unit


@pytest.fixture(autouse=True, params=["with NumPy", "without"])
def numpy(request, monkeypatch):
    if request.param == "without":
        monkeypatch.setattr(vectors, "_numpy", lambda: None)


def test_length_does_not_count():
    assert cosine(unit([3, 4]), unit([30, 40])) == pytest.approx(1)
    assert cosine(unit([3, 4]), unit([0, 0])) == 0


def test_the_nearest_are_found_after_rows_have_moved():
    table = VectorTable(2)
    for key, vector in {"east": [1, 0], "north": [0, 1], "west": [-1, 0], "north-east": [1, 1]}.items():
        table.put(key, unit(vector))
    table.remove("east")
    table.put("north", unit([0, -1]))
    assert table.nearest(unit([1, 0.1]), 1, also=["west", "east"]) == pytest.approx(
        {"north-east": 0.774, "west": -0.995}, abs=0.001
    )
    assert len(table.nearest(unit([1, 0]), 10)) == 3
    assert table.nearest(unit([1, 0]), 0) == VectorTable(2).nearest(unit([1, 0]), 5) == {}


@pytest.mark.parametrize("offset", [0, 3], ids=["centred", "all positive"])
def test_sketches_find_what_comparing_every_vector_would(monkeypatch, offset):
    """Vectors come in topics of ten, and rows are put, replaced and removed between the searches."""
    monkeypatch.setattr(vectors, "_MAX_SCANNED", 0)
    monkeypatch.setattr(vectors, "_SHORTLIST", 40)
    picks, table, stored = random.Random(offset), VectorTable(300), {}
    topics = [[picks.gauss(offset, 1) for _ in range(300)] for _ in range(50)]

    def near(topic):
        return unit(part + picks.gauss(0, 0.7) for part in topics[topic % 50])

    for step in range(900):
        key = picks.randrange(500)
        if picks.random() < 0.1:
            table.remove(key)
            stored.pop(key, None)
        else:
            stored[key] = near(key)
            table.put(key, stored[key])
        if step % 100 == 99:
            query = near(picks.choice(list(stored)))
            assert list(table.nearest(query, 1)) == [max(stored, key=lambda key: cosine(stored[key], query))]
    assert table._sketches.fitted_to > 160
