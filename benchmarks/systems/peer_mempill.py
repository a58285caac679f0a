from datetime import UTC, datetime

import mempill
from mempill.ergonomic import end_fact

from benchmarks.systems.facts import batches
from benchmarks.systems.worker import System


def now():
    return datetime.now(UTC).isoformat()


class Mempill(System):
    def __init__(self, folder):
        self.space = (mempill.open_for_agent(str(folder), "bench"), "bench")

    def seed(self, count):
        since = mempill.RememberOptions(valid_from="2020-01-01")
        for batch in batches(count):
            for subject, value in batch:
                mempill.remember(*self.space, subject, "plan", value, since)

    def replace(self, subject, value):
        """Two calls: a new value alone would contest the old one."""
        time = now()
        end_fact(*self.space, subject, "plan", time)
        mempill.remember(*self.space, subject, "plan", value, mempill.RememberOptions(valid_from=time))

    def get(self, subject):
        return mempill.recall(*self.space, subject, "plan").value

    def tell(self, subject, value, source):
        mempill.remember(*self.space, subject, "plan", value, mempill.RememberOptions(valid_from=now()))

    def retract(self, subject):
        end_fact(*self.space, subject, "plan", now())

    def current(self, subject):
        belief = mempill.recall(*self.space, subject, "plan")
        return ["(contested)"] if belief.is_contested() else [belief.value] if belief.value else []

    def close(self):
        del self.space
