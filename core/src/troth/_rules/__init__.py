"""The rules: admission, the timeline and verdicts. No I/O, and the time is always passed in."""
