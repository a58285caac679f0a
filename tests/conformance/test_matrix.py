import pytest

from tests.conformance.frameworks import NAMES, load
from troth.testing.conformance import Conformance


class TestMatrix(Conformance):
    @pytest.fixture(
        params=[pytest.param(n, marks=pytest.mark.crewai if n == "crewai" else ()) for n in NAMES]
    )
    def framework(self, request):
        return request.param

    @pytest.fixture
    def driver(self, framework):
        return load(framework)
