"""Checks at import that a framework still has the private names that its adapter uses."""

from importlib.metadata import PackageNotFoundError, version
from pkgutil import resolve_name
from typing import Any


class IncompatibleFramework(ImportError):
    """The installed framework lacks something that the adapter relies on."""


def private_name(distribution: str, name: str) -> Any:
    """Returns "module:Class.attribute" of a framework. If that is gone, the adapter's import fails."""
    try:
        return resolve_name(name)
    except (ImportError, AttributeError) as error:
        try:
            installed = version(distribution)
        except PackageNotFoundError:
            raise ImportError(f"{distribution} is not installed") from error
        raise IncompatibleFramework(
            f"Troth needs {name}, which {distribution} {installed} doesn't have. "
            f"Upgrade Troth, or install an earlier {distribution}."
        ) from error
