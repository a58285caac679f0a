"""Encrypted, hash-chained, signed logs, and the stores that hold them. See docs/storage-format.md."""
