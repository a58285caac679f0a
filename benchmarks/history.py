"""A long ChatGPT export's import, and a hook on a long memory. Each is a process, timed by its CPU."""

import json
import os
import random
import statistics
import subprocess
import sys
import uuid
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import compare, mebibytes, start_comparing

BYTECODE = Path(__file__).parents[1] / "build" / "bytecode"
TURNS_A_CHAT = 20
ASKED = ["How do I fix the {} in the {} module?", "Why is the {} slower than the {}?", "Explain {} and {}."]
STATED = ["We use {}.", "I moved to {}.", "Our database is {}."]
WORDS = [
    f"{start}{middle}{end}"
    for start in ("ba", "cor", "del", "fin", "gra", "hol", "ker", "lum", "mar", "nov", "pel", "ros", "tan")
    for middle in ("a", "e", "i", "o", "u", "an", "el", "or", "is", "um", "ar", "en", "ol", "ut", "im")
    for end in ("b", "d", "k", "l", "m", "n", "p", "r", "t", "x", "th", "ck", "nd", "rt", "sk")
]


def text(chance, role):
    """A question of some 50 characters, a fact in one of 20, and a reply of some 800."""
    if role == "assistant":
        words = chance.choices(WORDS, [1 / rank for rank in range(1, len(WORDS) + 1)], k=120)
        return " ".join(" ".join(words[at : at + 12]).capitalize() + "." for at in range(0, 120, 12))
    if chance.random() < 0.05:
        return chance.choice(STATED).format(chance.choice(WORDS).title())
    return chance.choice(ASKED).format(*chance.sample(WORDS, 2))


def conversation(chance, start):
    ids = [str(uuid.UUID(int=chance.getrandbits(128))) for _ in range(TURNS_A_CHAT)]
    mapping = {}
    for index, key in enumerate(ids):
        role = ("user", "assistant")[index % 2]
        message = {
            "id": key,
            "author": {"role": role, "name": None, "metadata": {}},
            "create_time": start + 30.5 * index,
            "update_time": None,
            "content": {"content_type": "text", "parts": [text(chance, role)]},
            "status": "finished_successfully",
            "end_turn": role == "assistant" or None,
            "weight": 1.0,
            "metadata": {},
            "recipient": "all",
            "channel": None,
        }
        parent, children = ids[index - 1] if index else None, ids[index + 1 : index + 2]
        mapping[key] = {"id": key, "message": message, "parent": parent, "children": children}
    return {"id": ids[0], "title": chance.choice(WORDS), "current_node": ids[-1], "mapping": mapping}


def export(folder, turns):
    """Written a conversation at a time, since a child's peak memory starts from its parent's."""
    chance, path = random.Random(turns), Path(folder, f"{turns}.json")
    with path.open("w") as file:
        for number in range(turns // TURNS_A_CHAT):
            file.write("," if number else "[")
            json.dump(conversation(chance, 1_700_000_000 + 7200 * number), file)
        file.write("]")
    return path


def troth(*arguments, given=b""):
    """The command's CPU seconds, peak bytes and output."""
    command = [sys.executable, "-m", "troth_cli", *map(str, arguments)]
    # Without cached bytecode, compiling would swell the baseline and flatter every ratio.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(BYTECODE)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as child:
        child.stdin.write(given)
        child.stdin.close()
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1), output
    return (
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
        output,
    )


def importing(folder, turns):
    file = export(folder, turns)
    seconds, peak, output = troth("import", file, "--db", f"{file}.db", "--scope", folder, "--json")
    assert json.loads(output)["sent"] == turns
    return seconds, peak, file


def hooks(folder, store):
    def hook(event, **fields):
        sent = json.dumps({"hook_event_name": event, "session_id": "new", **fields}).encode()
        seconds, _, output = troth("hook", "--db", store, "--scope", folder, given=sent)
        assert "systemMessage" not in json.loads(output)
        return seconds

    empty = Path(folder, "empty.db")
    troth("set", "a", "b", "c", "--db", empty, "--user", "other")
    cases = {
        "get": lambda: troth("get", "user", "city", "--db", empty)[0],
        "session start": lambda: hook("SessionStart"),
        "prompt": lambda: hook("UserPromptSubmit", prompt=f"Why is the {WORDS[70]} so slow?"),
        "reply": lambda: hook("Stop", last_assistant_message="It rebuilds its cache each time."),
    }
    rounds = [{name: case() for name, case in cases.items()} for _ in range(5)]
    times = {name: statistics.median(one[name] for one in rounds) for name in cases}
    for name in list(cases)[1:]:
        compare(f"{name} hook, 5,000 turns / troth get, empty", times[name], times["get"])


def main() -> None:
    start_comparing()
    with TemporaryDirectory() as folder:
        importing(folder, 100)  # so that no case pays for compiling
        small, _, file = importing(folder, 5_000)
        hooks(folder, f"{file}.db")
        large, peak, file = importing(folder, 50_000)
        compare("import 50,000 turns / 5,000", large, small)
        compare("that import's peak memory / the file's size", peak, file.stat().st_size, mebibytes)
