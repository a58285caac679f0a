"""Lists the sentences that an erasure would remove, and keeps hidden those that recall hid before it."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from troth._engine.erasure.plan import PROSE_SLOTS, ErasurePlan, copy_of
from troth._model.entries import ClaimEntry, DecisionEntry, Entry, MessageEntry, RulingEntry
from troth._model.names import value_text
from troth._model.proofs import Excerpt
from troth._recall.index import index_of
from troth._recall.visibility import retired_ranges
from troth._state.ids import Ids
from troth._state.space import SpaceState
from troth._state.view import View
from troth._text.redaction import ERASED, MASK, readable
from troth._text.sentences import overlaps, sentences


def keep_hidden(plan: ErasurePlan, view: View) -> None:
    """Recall hides sentences that state a retired value. This marks them, before that value is erased."""
    index = index_of(view)
    if not (plan.claims and index.retired):
        return
    left = (plan.replacements.get(entry, entry) for entry in view.state.log)
    after = View(SpaceState(view.rules, filter(None, left)), view.ids, view.address, view.now)
    index_after = index_of(after)
    for turn in view.state.messages:
        kept = plan.replacements.get(turn, turn)
        if isinstance(kept, MessageEntry) and (hidden := retired_ranges(view, index, turn)):
            still = [
                *retired_ranges(after, index_after, kept),
                *((one[0], one[1]) for one in kept.withheld),
            ]
            freed = [
                span
                for span in hidden
                if kept.text[slice(*span)].strip(f"{MASK} ") and not any(overlaps(span, one) for one in still)
            ]
            if freed:
                plan.replacements[turn] = copy_of(
                    kept, withheld=sorted([*map(list, kept.withheld), *map(list, freed)])
                )
                plan.unsure.update(dict.fromkeys((turn.position, start) for start, _ in freed))


def id_of(ids: Ids, position: int, start: int | None = None) -> str:
    return ids.of(position) + ("" if start is None else f".{start}")


def erased_sentences(plan: ErasurePlan, ids: Ids) -> Iterator[Excerpt]:
    for entry in sorted(plan.replacements, key=attrgetter("position")):
        kept = plan.replacements[entry]
        if isinstance(entry, MessageEntry):
            left = kept.text if isinstance(kept, MessageEntry) else ""
            for start, end in sentences(entry.text):
                if (text := entry.text[start:end]) != left[start:end] and text.strip(MASK):
                    yield Excerpt(id=id_of(ids, entry.position, start), text=readable(text))
        staying = set(_prose(kept))
        yield from (
            Excerpt(id=ids.of(entry.position), text=text) for text in _prose(entry) if text not in staying
        )


def unsure_sentences(plan: ErasurePlan, ids: Ids) -> Iterator[Excerpt]:
    for position, *start in plan.unsure:
        entry = plan.state.entries[position]
        if start and isinstance(entry, MessageEntry):
            rest = entry.text[start[0] :]
            text = rest[: sentences(rest)[0][1]]
        else:
            text = " ".join(_prose(entry))
        yield Excerpt(id=id_of(ids, position, *start), text=readable(text))


def _prose(entry: Entry | None) -> list[str]:
    """An entry's sentences, besides those of a message's text."""
    texts: list[Any] = []
    if isinstance(entry, MessageEntry):
        fields = (f"{key}: {value_text(value)}" for key, value in (entry.metadata or {}).items())
        return [*entry.tags, *fields]
    if isinstance(entry, ClaimEntry) and entry.predicate in PROSE_SLOTS and not entry.erased:
        texts = [entry.value]
    elif isinstance(entry, RulingEntry | DecisionEntry):
        texts = [entry.reason if isinstance(entry, RulingEntry) else entry.summary]
    whole = [value_text(text).replace(ERASED, "\n") for text in texts if text is not None]
    return [text[start:end] for text in whole for start, end in sentences(text)]
