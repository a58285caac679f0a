"""Runs every benchmark in this folder, or those that are named."""

import importlib
import pkgutil
import sys
from pathlib import Path

for name in sys.argv[1:] or [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]:
    if name[0] != "_" and name != "timing":
        print(f"\n## {name}")
        importlib.import_module(f"benchmarks.{name}").main()
