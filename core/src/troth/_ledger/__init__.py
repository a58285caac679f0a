"""The ledger: sealing entries, and the stores that hold them. See docs/storage-format.md."""
