"""The one kind of import cycle that import-linter's contracts miss: through a package's own `__init__`."""

import tomllib
from pathlib import Path

import grimp


def test_no_module_imports_a_package_that_imports_it():
    settings = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    graph = grimp.build_graph(*settings["tool"]["importlinter"]["root_packages"], cache_dir=None)
    cycles = [
        (module, package)
        for module in graph.modules
        for package in graph.find_modules_directly_imported_by(module)
        if module.startswith(f"{package}.") and graph.chain_exists(importer=package, imported=module)
    ]
    assert cycles == []
