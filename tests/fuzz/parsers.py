"""Runs one target under atheris. It goes on after a failure, and keeps an input for each line that fails."""

import os
import sys
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["troth", "troth_cli"]):
    from tests.fuzz.targets import TARGETS


def main(name, folder, seconds):
    os.environ["TROTH_KEY"] = "5a" * 32
    target, corpus = TARGETS[name], folder / "corpus"
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed.encode())

    def run(data):
        try:
            target.run(data)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            found = folder / f"find-{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
            if not found.exists():
                found.write_text(f"{data!r}\n\n{traceback.format_exc()}", errors="backslashreplace")

    options = [
        f"-dict={Path(__file__).with_name('words.txt')}",
        f"-max_total_time={seconds}",
        "-seed=1",
        "-max_len=2000",
        "-timeout=120",
        "-verbosity=0",
    ]
    atheris.Setup(
        [name, str(corpus), *options, "-print_final_stats=1", f"-artifact_prefix={folder}/find-"], run
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
