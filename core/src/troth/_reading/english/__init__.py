"""The built-in reader: English statements to claims, with no model.

It reads what is plain, and guesses nothing. The stages, in order:

    tokens, sentences, clauses, modality    cut the text, and lift out `cues` and `dates`
    answers                                 completes a short answer from the assistant's question
    verb_groups, noun_phrases, values       read the words, by the `wordlists` and the `lexicon`
    discourse, patterns, requests           make `statements` of `states` and `events`
    slot_assignment, matching, timing       find the slot, the stored facts in the `context`, and the dates
    assertions, changes, negation           work out the `effects` on what is stored
"""

from .affirming import affirms
from .reader import Parse
from .wordlists import PEOPLE, words

__all__ = ["RELATIVES", "Parse", "affirms"]

RELATIVES = PEOPLE - words("nouns.carers", "nouns.staff")
