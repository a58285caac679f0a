"""The built-in reader: English statements to claims, with no model.

It proposes only what it is sure of. The rest is left over, to be recalled as notes.
"""

from .reader import affirms, read, skim

__all__ = ["affirms", "read", "skim"]
