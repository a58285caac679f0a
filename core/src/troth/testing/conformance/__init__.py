"""The behaviours that every adapter shares. Subclass `Conformance`, and give it a `driver` fixture."""

import pytest

pytest.register_assert_rewrite(
    *(
        f"{__name__}.{name}"
        for name in ("_cell", "_memory", "_safety", "_parity", "_conversations", "_providers")
    )
)

from troth.testing.conformance._providers import PROVIDERS, ProviderConformance  # noqa: E402
from troth.testing.conformance._suite import ROWS, Conformance  # noqa: E402

__all__ = ["PROVIDERS", "ROWS", "Conformance", "ProviderConformance"]
