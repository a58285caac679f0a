"""The built-in reader: English statements to claims, with no model.

It proposes only what it is sure of. The rest is left over, to be recalled as notes. The stages, in order:

    tokens, sentences, clauses    cut the text, and lift out cues and `dates`; `moods` says how each is meant
    predicates, mentions, values  read the verb and the noun phrases, by the `vocabulary` and the `lexicon`
    discourse, frames             make statements of `states` and `events`
    placing, matching, timing     find the slot, the stored facts in the `scene`, and the date
    holding, changing             work out the `effects`; `findings` does so for checklists
    notes, doubts                 keep what wasn't understood, and say which facts it may change
"""

from .affirming import affirms
from .reader import read, skim

__all__ = ["affirms", "read", "skim"]
