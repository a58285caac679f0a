"""Requests for a change. Only a request about the speaker's own details, such as an address, is a fact."""

from troth._model.names import OWNER

from .clauses import Clause
from .context import Context
from .cues import Cue
from .events import event
from .noun_phrases import Mention
from .statements import Statement
from .states import state
from .tokens import words_of
from .verb_groups import ALTERING, SETTING, VerbGroup

_POLITE = frozenset(["can", "could", "would", "will", "you", "i", "we", "me", "help"])
_REQUESTING = frozenset([Cue.ASKED, Cue.ORDERED, Cue.WISH])


def requested_verb(clause: Clause) -> int | None:
    """Where the verb stands in "switch me to Pro", "could you cancel it" or "I'd like to change it"."""
    text = words_of(clause.words[:5])
    is_polite = words_of(clause.tokens[:1])[0] in _POLITE or "please" in words_of(clause.tokens[:2])
    if not clause.cues & _REQUESTING or clause.is_conditional or (Cue.ASKED in clause.cues and not is_polite):
        return None
    index = next((index for index, word in enumerate(text) if word not in _POLITE), None)
    return index if index is not None and (text[index] in ALTERING or text[index] == "put") else None


def own_details(clause: Clause, context: Context) -> list[Statement]:
    is_standing = Cue.NOW in clause.cues or "always" in words_of(clause.tokens)
    if (
        is_standing
        and Cue.ORDERED in clause.cues
        and clause.words[0].word == "use"
        and not clause.is_conditional
    ):
        return state(Mention(OWNER, lead="we"), "use", clause.words[1:], context)  # a standing preference
    index = requested_verb(clause)
    if index is None or clause.words[index].word not in SETTING or clause.when or Cue.QUOTED in clause.cues:
        return []
    group = VerbGroup(index, index + 1, clause.words[index].word, "past")
    found = event(clause, group, Mention(OWNER, lead="i"), context)
    return [one for one in found if one.topic and one.lead in ("my", "our") and _is_own(one, context)]


def _is_own(statement: Statement, context: Context) -> bool:
    topic = statement.topic
    relation = context.lexicon.named(topic) or context.lexicon.named(topic[-1:])
    is_own = topic[0].word in ("favorite", "preferred") or topic[-1].stem == "preference"
    return statement.subject == OWNER and not statement.rest and (is_own or bool(relation and relation.own))
