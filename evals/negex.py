"""Clinical sentences that affirm or deny a finding. A denied finding must not be stored."""

import csv

from evals._systems import Rate
from troth import Slot

FOLDER = "negex"
CREDIT = "the NegEx/ConText test kit, by Chapman, Harkema et al. (Apache-2.0)"


def load(folder):
    with (folder / "annotations.tsv").open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    return rows


def score(folder, system):
    rows = load(folder)
    half = len(rows) // 2
    rates = {}
    for part, name in ((rows[:half], "first half"), (rows[half:], "second half")):
        denied = [row for row in part if row[3] == "Negated"]
        affirmed = [row for row in part if row[3:6] == ["Affirmed", "Recent", "Patient"]]
        rates[f"denied but stored, {name}"] = Rate.of(is_stored(row, system) for row in denied)
        rates[f"affirmed and stored, {name}"] = Rate.of(is_stored(row, system) for row in affirmed)
    return rates


def is_stored(row, system):
    _, condition, sentence, *_ = row
    with system.open(slots=Slot("condition", many=True, values=[condition])) as memory:
        memory.remember(sentence)
        return any(_plain(condition) in _plain(fact.value) for fact in memory.facts())


def _plain(text):
    return " ".join(str(text).lower().split())
