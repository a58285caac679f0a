"""The built-in reader: English statements to claims, with no model.

It reads what is plain, and guesses nothing. The stages, in order:

    tokens, sentences, clauses, modality    cut the text, and lift out `cues` and `dates`
    answers                                 completes a short answer from the assistant's question
    verb_groups, noun_phrases, values       read the words, by the `wordlists` and the `lexicon`
    discourse, patterns, requests           make `statements` of `states` and `events`
    slot_assignment, matching, timing       find the slot, the stored facts in the `context`, and the dates
    assertions, changes, negation           work out the `effects` on what is stored
"""

from troth._model.claims import Leftover, Reading
from troth._model.knowledge import Knowledge, Message

from .affirming import affirms
from .reader import Parse

__all__ = ["Parse", "affirms", "read", "skim"]


def read(message: Message, knowledge: Knowledge) -> Reading:
    from troth._reading import doubt

    return doubt.read_by_rules(message, knowledge)


def skim(message: Message, knowledge: Knowledge) -> list[Leftover]:
    from troth._reading import doubt

    return doubt.leftovers(message, (), knowledge)
