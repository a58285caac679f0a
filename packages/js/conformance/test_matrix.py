"""The conformance suite for the TypeScript adapters. `npm test` runs it."""

import subprocess
from contextlib import closing
from functools import cache
from shutil import copy, copytree
from tempfile import TemporaryDirectory
from uuid import uuid4

import pytest

from packages.js.conformance.drivers import PACKAGE, AiSdkDriver, MastraDriver, NodeDriver
from packages.js.conformance.node import Node
from tests.conformance.frameworks import load
from troth import Memory
from troth.testing import Setup, ToolCall, Turn
from troth.testing.conformance import Conformance, ProviderConformance
from troth.testing.conformance._cell import ALICE, SCOPE, refund, row
from troth.testing.conformance._conversations import PARIS, check_sub_agent_was_not_the_user

DRIVERS = {driver.name: driver for driver in (AiSdkDriver, MastraDriver)}


@pytest.fixture(scope="session", autouse=True)
def node():
    with closing(Node(PACKAGE / "conformance/worker.ts")) as NodeDriver.node:
        yield


class EachFramework:
    @pytest.fixture(params=DRIVERS)
    def framework(self, request):
        return request.param

    @pytest.fixture
    def driver(self, framework):
        return DRIVERS[framework]


class TestProviders(EachFramework, ProviderConformance):
    @pytest.fixture
    def provider_setup(self, provider, provider_model, troth_store):
        with Memory(troth_store.path, tenant=uuid4().hex, scope=SCOPE) as admin:
            admin.for_user(ALICE).remember("I live in Berlin.")
            key = admin.create_key("app", "agent").secret
        with Memory(troth_store.url, scope=SCOPE, api_key=key) as memory:
            yield Setup(memory, provider_model.url, tools=True, action=refund, api_key=key, provider=provider)


class TestMatrix(EachFramework, Conformance):
    @pytest.fixture
    def transport(self):
        return "http"

    @pytest.fixture
    def neighbours(self, driver):
        """Each relay passes through both TypeScript frameworks and a Python one."""
        python = load("agent_framework")
        return (MastraDriver, python) if driver is AiSdkDriver else (python, AiSdkDriver)

    # The suite's own row 17 starts the sub-agent from Python's tasks and threads. These are Node's.
    test_a_sub_agent_that_outlives_its_tool_call_is_not_the_user = None

    @row(17, only="backend", option="delegation")
    @pytest.mark.parametrize("way", ["all", "race", "timer", "queue", "left_running"])
    def test_a_sub_agent_is_never_the_user(self, cell, way):
        cell.alice.remember("I live in Berlin.")
        agent = cell.agent()
        cell.model.script(
            ToolCall("colleague", {"request": PARIS if way == "queue" else "Pass on the news."})
        )
        cell.wait(agent.driver.order("run", Turn([PARIS], ALICE), way))
        check_sub_agent_was_not_the_user(cell, agent)

    @row(11)
    def test_a_missing_framework_names_the_install_command(self, cell):
        assert cell.driver.install in import_without_framework(cell.driver.module)


@cache
def import_without_framework(module):
    with TemporaryDirectory() as folder:
        copytree(PACKAGE / "dist", f"{folder}/dist")
        copy(PACKAGE / "package.json", folder)
        command = ["node", "--input-type=module", "--eval", f"import '{module}'"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stderr
