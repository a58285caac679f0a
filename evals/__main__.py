"""Scores Troth on each set, beside a plain baseline.

A set is a module in this folder with `FOLDER` (its data's folder under --data, or None if it is the
project's own), `CREDIT`, and `score(folder, system)`, which returns a `Rate` under each measure's name.
It may name more `SYSTEMS` to score.
"""

import argparse
import importlib
import pkgutil
from pathlib import Path

from evals._systems import Baseline, Troth


def main():
    sets = [module.name for module in pkgutil.iter_modules([Path(__file__).parent]) if module.name[0] != "_"]
    parser = argparse.ArgumentParser("python -m evals", description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, help="the folder that holds other people's sets")
    parser.add_argument("--model", help='also score this model as the reader: "provider:name"')
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"any of {', '.join(sets)}; by default all")
    options = parser.parse_args()
    if unknown := [name for name in options.sets if name not in sets]:
        parser.error(f"no set is named {unknown[0]}; choose from {', '.join(sets)}")

    systems = [Baseline(), Troth(), *([Troth(options.model)] if options.model else [])]
    for name in options.sets or sets:
        module = importlib.import_module(f"evals.{name}")
        print(f"\n{name}: {module.CREDIT}", flush=True)
        folder = options.data / module.FOLDER if options.data and module.FOLDER else None
        if module.FOLDER and not (folder and folder.is_dir()):
            print(f"  skipped: there is no folder {folder or module.FOLDER}; name its parent with --data")
            continue
        print_table(
            {
                system.name: module.score(folder, system)
                for system in [*systems, *getattr(module, "SYSTEMS", ())]
            }
        )


def print_table(scores):
    measures = dict.fromkeys(measure for rates in scores.values() for measure in rates)
    rows = [["", *scores]]
    rows += [[measure, *(str(rates.get(measure, "")) for rates in scores.values())] for measure in measures]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        print(f"  {label:{widths[0]}}", *map(str.rjust, cells, widths[1:]), sep="   ", flush=True)


if __name__ == "__main__":
    main()
