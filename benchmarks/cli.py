"""`troth import` against its own size and against single writes, and the start of `troth get`."""

import io
import subprocess
import sys
from contextlib import redirect_stdout
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import troth_cli
from benchmarks.timing import compare, medians, once, start_comparing
from troth import Memory

START = datetime(2024, 1, 1, tzinfo=UTC)


def rows(count):
    """Five values for each slot, a minute apart, so that four rows in five replace something."""
    for number in range(count):
        slot = number % (count // 5)
        said_at = (START + timedelta(minutes=number)).isoformat()
        yield f"customer {slot // 4}", f"field {slot % 4}", f"value {number}", said_at


def importing(folder, count):
    file = Path(folder, f"{count}.csv")
    file.write_text("\n".join(map(",".join, [("subject", "predicate", "value", "said_at"), *rows(count)])))

    def run():
        with redirect_stdout(io.StringIO()):
            assert troth_cli.main(["import", str(file), "--db", f"{file}.db"]) == 0

    return once(run)


def writing_singly(folder, count):
    def run():
        with Memory(Path(folder, "single.db"), user_id="default") as memory:
            for subject, predicate, value, said_at in rows(count):
                memory.set(subject, predicate, value, said_at=said_at)

    return once(run)


def process(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    start_comparing()
    with TemporaryDirectory() as folder:
        importing(folder, 100)  # so that no case pays for loading the code
        small, single, large = (
            importing(folder, 10_000),
            writing_singly(folder, 10_000),
            importing(folder, 100_000),
        )
        compare("import 100,000 facts / 10,000", large, small)
        compare("per fact: import of 10,000 / single writes", small / 10_000, single / 10_000)
        compare("per fact: import of 100,000 / single writes", large / 100_000, single / 10_000)

        get = process("-m", "troth_cli", "get", "customer 1", "field 1", "--db", f"{folder}/100.csv.db")
        times = medians({"get": get, "imports": process("-c", "import httpx, pydantic, typer")}, rounds=15)
        compare("troth get / import httpx, pydantic, typer", times["get"], times["imports"])
