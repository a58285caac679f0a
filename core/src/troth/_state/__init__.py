"""A space's entries in memory, and the views that answer from them."""
