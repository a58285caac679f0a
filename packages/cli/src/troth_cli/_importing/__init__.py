"""`troth import`: `files` gives rows, `meaning` makes claims and messages of them, `sending` stores those."""
