"""Tells a memory of a move, opens it again and prints a recall. Each argument is an option=value."""

import sys

from troth import Memory

options = dict(argument.split("=", 1) for argument in sys.argv[1:])
with Memory(user_id="alice", **options) as memory:
    memory.remember("I live in Berlin.")
    memory.remember("I moved to Lisbon.")
with Memory(user_id="alice", **options) as memory:
    print(memory.recall("Where do I live?"))
