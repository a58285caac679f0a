"""The built-in reader: turns English statements into claims, with no model.

The stages, in order:

    tokens, sentences, clauses, modality    split the text, and extract its `cues` and `dates`
    answers                                 rewrites a short answer and its question as one statement
    verb_groups, noun_phrases, values       parse each clause, using the `wordlists` and the `lexicon`
    discourse, patterns, requests           build `statements` about `states` and `events`
    slot_assignment, matching, timing       find the slot, the stored facts in the `context`, and the dates
    assertions, changes, negation           work out the `effects` on what is stored
"""

from .affirming import affirms
from .reader import Parse
from .wordlists import PEOPLE, words

__all__ = ["RELATIVES", "Parse", "affirms"]

RELATIVES = PEOPLE - words("nouns.carers", "nouns.staff")
