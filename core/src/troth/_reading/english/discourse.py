"""Tracks a sentence's subject from clause to clause, and parses each clause into statements."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from troth._model.names import OWNER

from .clauses import MAX_CLAUSE_LENGTH, Clause
from .context import Context
from .cues import Cue
from .noun_phrases import Mention, mention
from .patterns import with_verb, without_verb
from .requests import own_details
from .statements import Statement
from .tokens import Phrase, content, words_of
from .values import MOODS, is_name, name_at
from .verb_groups import VerbGroup
from .wordlists import AUXILIARIES, PEOPLE, SPEAKER, SPEAKERS, VERBS, words

_NOT_SAID_OF_NOW = frozenset([Cue.ASKED, Cue.ORDERED, Cue.JOKE, Cue.PARTIAL])
_OF_OTHERS = PEOPLE | words("findings.relatives") | {"family"}


def statements_of(clauses: Sequence[Clause], context: Context) -> Iterator[tuple[Clause, list[Statement]]]:
    """Lazy, so that each clause is read with the effect of the one before."""
    carried: Mention | None = Mention(None)  # the subject of a clause that has none; None if it can't be told
    before = None
    for clause in clauses:
        found: list[Statement] = []
        if details := own_details(clause, context):
            clause.cues -= {Cue.ASKED, Cue.ORDERED, Cue.TASK, Cue.WISH, Cue.UNREAL, Cue.FUTURE}
            found = details
        elif not 0 < len(clause.words) <= MAX_CLAUSE_LENGTH or Cue.ASIDE in clause.cues:
            carried = None if clause.link in ("which", "who") else carried
        elif clause.verb is None or ":" in words_of(clause.words):
            found = without_verb(clause, carried, context) if carried else []
            carried = _subject_after_label(clause.words, found, carried, context)
        else:
            carried = _subject_of(clause, clause.verb, before, carried, context)
            found = with_verb(clause, clause.verb, carried, context) if carried else []
        is_anothers_word = Cue.QUOTED in clause.cues and (SPEAKER | SPEAKERS) & set(words_of(clause.tokens))
        yield clause, [] if clause.cues & _NOT_SAID_OF_NOW or is_anothers_word else found
        context.note_people(clause.words)
        before = clause


def introductions(clause: Clause) -> Iterator[tuple[Statement, Phrase]]:
    """ "My daughter Ida" says who the daughter is, even in a question. Each comes with its quote."""
    if clause.cues & {Cue.QUOTED, Cue.PAST, Cue.JOKE} or (
        Cue.UNREAL in clause.cues and Cue.ASKED not in clause.cues
    ):
        return
    phrase = clause.words[:MAX_CLAUSE_LENGTH]
    for index, token in enumerate(phrase[1:], 1):
        if token.word in PEOPLE and phrase[index - 1].word == "my" and (name := name_at(phrase, index + 1)):
            yield (
                Statement("state", OWNER, [token], name, verb="be"),
                phrase[index - 1 : index + 1 + len(name)],
            )


def _subject_of(
    clause: Clause, group: VerbGroup, before: Clause | None, carried: Mention | None, context: Context
) -> Mention | None:
    after_a_name = (
        before is not None and before.verb is None and bool(before.words) and before.words[-1].named
    )
    if group.start:
        actor = mention(clause.words[: group.start], context)
        is_transcript = clause.link == ":" and actor is not None and actor.owner == OWNER  # "Bo: I moved"
        is_tail_of_a_name = clause.link in (",", "and") and clause.words[0].named  # "Paris, Texas is…"
        return None if after_a_name and (is_transcript or is_tail_of_a_name) else actor
    if carried is None or clause.words[0].word in AUXILIARIES:
        return carried
    is_planned = clause.when is not None and clause.when.is_coming(context.today)  # "…, moving on 3 May"
    follows_a_verb = before is not None and before.verb is not None
    is_dangling = group.tense == "progressive" and follows_a_verb and clause.link != "and" and not is_planned
    is_third_person = group.tense == "present" and carried.lead in ("i", "we")
    is_echo = before is not None and before.verb is not None and before.verb.verb == group.verb
    is_misparsed = group.tense == "base" and (carried.name or is_echo)  # a noun, or the speaker's own verb
    is_an_aim = (  # "I'm keen to learn it and use it"
        group.tense == "base" and before is not None and _has_infinitive(before) and clause.link == "and"
    )
    return None if is_dangling or is_third_person or is_misparsed or is_an_aim else carried


def _has_infinitive(clause: Clause) -> bool:
    return any(
        (one == "to" and two in VERBS) or (one in MOODS and two == "to")
        for one, two in pairwise(words_of(clause.words))
    )


def _subject_after_label(
    phrase: Phrase, found: list[Statement], carried: Mention | None, context: Context
) -> Mention | None:
    """Whom the clauses after a fragment are about: "Okafor: asthma, uses albuterol"."""
    text = words_of(phrase)
    label = phrase[: text.index(":")] if ":" in text else phrase
    if (
        label
        and (is_name(label) or name_at(label, 0) == label)
        and not content(label) & _OF_OTHERS - {"baby"}
    ):
        return mention(label, context)
    if found and found[0].subject:
        return Mention(found[0].subject)
    return None if text[0] in SPEAKERS or content(label) & _OF_OTHERS else carried
