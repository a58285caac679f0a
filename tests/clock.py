from datetime import UTC, datetime, timedelta

START = datetime(2026, 6, 15, 10, tzinfo=UTC)


class Clock:
    """Gains a second at each reading."""

    def __init__(self):
        self.time = START

    def __call__(self):
        self.time += timedelta(seconds=1)
        return self.time

    def advance(self, **length):
        self.time += timedelta(**length)
