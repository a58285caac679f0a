"""What a newcomer does first with each extra, once it's installed."""

import shlex
import time

import httpx

from tests.install.sandbox import Skipped, expect
from tests.postgres import find_program, free_port, running_postgres
from troth.testing import ScriptedModel

STORY = ["I live in Berlin.", "I moved to Lisbon.", "Where do I live?"]


def use(box, extra):
    if extra in _NOT_ADAPTERS:
        return _NOT_ADAPTERS[extra](box)
    adapter(box, extra)
    return restart_langgraph(box) if extra == "langgraph" else None


def core(box):
    demo = box.run("python", "examples/demo.py").stdout
    expect("The ledger verifies" in demo, demo)
    for text in STORY[:2]:
        box.run("troth", "remember", text)  # in the default store, under the empty home
    expect_lisbon_alone(box.run("troth", "recall", STORY[2]).stdout)
    for command, extra in [("serve", "server"), ("mcp", "mcp")]:
        refusal = box.run("troth", command, check=False).stderr
        expect(f"[{extra}]" in refusal and "Traceback" not in refusal, f"troth {command} said:\n{refusal}")


def adapter(box, extra):
    """If the example needs a model client as well, it must say which, and that advice must be enough."""
    name = extra.replace("-", "_")
    box.run("python", "-c", f"import troth_{name}")
    example = box.run("python", f"examples/{name}_agent.py", check=False)
    if example.returncode:
        advice = example.stderr.strip().splitlines()[-1].strip()
        expect(advice.startswith("pip install") and "Traceback" not in example.stderr, example.stderr)
        box.install(*box.pins, *(each for each in shlex.split(advice)[2:] if not each.startswith(".")))
        example = box.run("python", f"examples/{name}_agent.py")
    expect_lisbon_alone(example.stdout.rpartition("The model was shown:")[2])


def restart_langgraph(box):
    with ScriptedModel() as model:
        for text in STORY:
            box.run("python", "probes/one_turn.py", model.url, text)
        expect_lisbon_alone(model.requests[-1].text)


def server(box):
    key = box.run("troth", "keys", "create", "app", "--role", "agent", "--db", "memory.db").stdout.strip()
    port = free_port()
    url, process = (
        f"http://127.0.0.1:{port}",
        box.start("troth", "serve", "--db", "memory.db", f"--port={port}"),
    )
    try:
        with httpx.Client(base_url=url, trust_env=False, follow_redirects=True, timeout=60) as client:
            while process.poll() is None and not _answers(client):
                time.sleep(0.2)
            expect(process.poll() is None, (box.folder / "troth.log").read_text())
            for page in ("/review", "/docs"):
                expect("<html" in client.get(page).text, f"{page} isn't a page")
        _tell_the_story(box, target=url, api_key=key)
    finally:
        process.terminate()
        process.wait()


def mcp(box):
    expect_lisbon_alone(box.run("python", "probes/over_mcp.py", box.bin / "troth").stdout)


def postgres(box):
    if not find_program("initdb"):
        raise Skipped("PostgreSQL isn't installed")
    box.env["TROTH_KEY"] = "5a" * 32
    with running_postgres() as database:
        _tell_the_story(box, target=database.url())


def semantic(box):
    """It fetches the embedding model, as a first use does."""
    box.run("python", "probes/by_meaning.py")


def expect_lisbon_alone(shown):
    expect("Lisbon" in shown and "Berlin" not in shown, f"expected Lisbon alone in:\n{shown}")


def _tell_the_story(box, **options):
    arguments = [f"{name}={value}" for name, value in options.items()]
    expect_lisbon_alone(box.run("python", "probes/story.py", *arguments).stdout)


def _answers(client):
    try:
        return client.get("/healthz").is_success
    except httpx.TransportError:
        return False


_NOT_ADAPTERS = {"core": core, "server": server, "mcp": mcp, "postgres": postgres, "semantic": semantic}
