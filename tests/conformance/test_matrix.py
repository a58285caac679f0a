from contextlib import closing

import pytest

from tests.conformance.frameworks import NAMES, PARAMS, load
from tests.conformance.relay import OtherEnvironment
from troth.testing.conformance import Conformance


@pytest.fixture(scope="session")
def other_environment():
    with closing(OtherEnvironment()) as environment:
        yield environment


class TestMatrix(Conformance):
    @pytest.fixture(params=PARAMS)
    def framework(self, request):
        return request.param

    @pytest.fixture
    def driver(self, framework):
        return load(framework)

    @pytest.fixture
    def neighbours(self, framework, other_environment):
        """The frameworks stand in a ring, so that each one tells, changes and retracts."""
        place = NAMES.index(framework)
        return [
            other_environment.driver(name) if (name == "crewai") != (framework == "crewai") else load(name)
            for name in (NAMES[place - 1], NAMES[(place + 1) % len(NAMES)])
        ]
