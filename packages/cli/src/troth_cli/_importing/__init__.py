"""The steps of `troth import`.

`files` detects the format and parses rows, `interpreter` turns each row into a claim or a message,
and `job` stores those through `sender`.
"""
