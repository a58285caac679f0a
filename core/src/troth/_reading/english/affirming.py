"""Tells whether a sentence states a given value outright."""

from troth._reading.framing import third_party_ranges

from .clauses import Clause
from .cues import HEDGES, Cue
from .lexicon import lexicon_of
from .modality import marked_clauses
from .sentences import sentences
from .tokens import stems_of, tokenize, words_of
from .values import OLD, UNREAL, parts
from .verb_groups import CHANGE, REPLACE, START, STOP

_NOT_ASSERTED = HEDGES | {
    Cue.ASKED,
    Cue.TASK,
    Cue.ASIDE,
    Cue.PARTIAL,
    Cue.PAST,
    Cue.FUTURE,
    Cue.ENDED,
    Cue.QUOTED,
}
_OTHER_TIMES = (OLD | UNREAL | {"no", "never"}) - {"last", "first"}
_NO_SLOTS = ()


def affirms(sentence: str, value: str) -> bool:
    """Whether the words hold the value: not denied, ended, hedged, asked, quoted, past or future."""
    wanted = set(stems_of(tokenize(value)))
    mentioning = [
        clause
        for line in sentences(sentence, third_party_ranges(sentence))
        for clause in marked_clauses(line, lexicon_of(_NO_SLOTS))
        if wanted and wanted <= set(stems_of(clause.tokens))
    ]
    return bool(mentioning) and _is_asserted(mentioning[-1], wanted)


def _is_asserted(clause: Clause, wanted: set[str]) -> bool:
    group, when = clause.verb, clause.when
    if clause.cues & _NOT_ASSERTED or (set(words_of(clause.words)) & _OTHER_TIMES) - wanted:
        return False
    if when and (when.is_end or when.is_relative_future):
        return False
    roles = parts(clause.words[group.end :] if group else clause.words)
    prepositions = {word for word, _ in roles}
    places = {word for word, part in roles if wanted & set(stems_of(part))}
    if places & {"not", "without"}:
        return False
    if group is None:
        return "from" not in places or "to" not in prepositions
    if group.negated or group.phase == "stop" or group.tense == "modal":
        return False
    targets = prepositions & ({"to", "with", "by", "for"} if group.verb in REPLACE else {"to"})
    if targets and group.verb in CHANGE | REPLACE and group.tense != "present":
        return bool(places & targets) and group.tense != "progressive"
    if group.verb in STOP and not group.phase:
        return False
    if group.verb in REPLACE:
        return not places  # "B replaced A"
    return group.tense != "past" or group.verb in START or group.phase == "start"
