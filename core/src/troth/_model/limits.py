"""The stated limits on input."""

MAX_TEXT_BYTES = 1 << 20
MAX_NESTING = 32
MAX_BATCH = 10_000
MAX_NAME_CHARS = 512
