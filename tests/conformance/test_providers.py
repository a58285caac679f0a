import pytest

from tests.conformance.frameworks import PARAMS, load
from troth.testing.conformance import ProviderConformance


class TestProviders(ProviderConformance):
    @pytest.fixture(params=PARAMS)
    def framework(self, request):
        return request.param

    @pytest.fixture
    def driver(self, framework):
        return load(framework)
