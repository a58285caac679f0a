"""What one user's memory should hold, said as simply as it can be: no times, no log and no index."""

from dataclasses import dataclass, field

LISTS = {"hobby"}


@dataclass
class Reference:
    voices: set = field(default_factory=set)
    """Each (predicate, value, source) that stands. Two values of a single-valued slot contest it."""
    waiting: set = field(default_factory=set)
    """Each (predicate, value) that was proposed, and not yet ruled on."""
    written: set = field(default_factory=set)
    """Each (predicate, value) that was ever stored, and not erased."""
    notes: dict = field(default_factory=dict)
    turns: dict = field(default_factory=dict)
    """Each turn of small talk, with its thread and whether it's old."""

    def drop_turns(self, is_dropped):
        self.turns = {text: about for text, about in self.turns.items() if not is_dropped(*about)}

    def values(self, predicate):
        return {value for its, value, _ in self.voices if its == predicate}

    def is_contested(self, predicate):
        return predicate not in LISTS and len(self.values(predicate)) > 1

    def state(self, predicate, value, source):
        """In a single-valued slot, a source's new word replaces its own and nobody else's."""
        self.written.add((predicate, value))
        own = {voice for voice in self.voices if voice[::2] == (predicate, source) and predicate not in LISTS}
        self._become(self.voices - own | {(predicate, value, source)})

    def retract(self, predicate, value):
        if value:
            self.written.add((predicate, value))
        self._become(
            {voice for voice in self.voices if voice[0] != predicate or value not in (None, voice[1])}
        )

    def propose(self, predicate, value):
        if value not in self.values(predicate) or self.is_contested(predicate):
            self.written.add((predicate, value))
            self.waiting.add((predicate, value))

    def approve(self, predicate, value):
        proposer = {(predicate, value, "web")} if (predicate, value) in self.waiting else set()
        self.waiting.discard((predicate, value))
        rivals = {voice for voice in self.voices if voice[0] == predicate and voice[1] != value}
        self._become((self.voices if predicate in LISTS else self.voices - rivals) | proposer)

    def reject(self, predicate, value):
        if (predicate, value) in self.waiting:
            self.waiting.remove((predicate, value))
        else:
            self.retract(predicate, value)

    def erase(self, predicate, value=None):
        self.retract(predicate, value)
        for known in (self.waiting, self.written):
            known -= {one for one in known if one[0] == predicate and value in (None, one[1])}

    def _become(self, voices):
        """A proposal lapses once what it would change has changed."""
        changed = {voice[:2] for voice in self.voices} ^ {voice[:2] for voice in voices}
        singles = {predicate for predicate, _ in changed} - LISTS
        self.waiting = {one for one in self.waiting if one not in changed and one[0] not in singles}
        self.voices = voices
