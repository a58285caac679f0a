"""Gets the reader's prompts answered by a model that sees no label and no case file.

Each run records the replies in FOLDER/replies.jsonl, if there is one, and then writes the prompts that still
have none to FOLDER/prompts.txt. A prompt depends on the replies before it in its conversation, so repeat
until none is left. It prints no score.
"""

import argparse
import json
from pathlib import Path

from evals._replay import Replay
from evals.model_reader import parts, play

_HEAD = """\
Answer each numbered prompt as the chat model that was sent it, after its system prompt. Each stands alone.
Write one line of JSON for each to {replies}:
{{"n": <its number>, "reply": <the JSON object that you would answer>}}
"""


def record(folder, replay):
    """Stores all replies, or none. Numbers are never reused, so an old file can't answer new prompts."""
    file, keys = folder / "replies.jsonl", _keys(folder)
    if not file.exists():
        return 0
    found = {}
    for number, line in enumerate(file.read_bytes().splitlines(), 1):
        try:
            if line.strip():
                row = json.loads(line)
                reply = row["reply"]
                text = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
                found[keys[str(row["n"])]] = text
        except (ValueError, KeyError, TypeError) as error:
            problem = f'needs "n", a prompt\'s number, and "reply" ({error!r})'
            raise SystemExit(f"{file}:{number}: {problem}; nothing was recorded") from None
    replay.replies |= found
    replay.save(replay.replies)
    file.unlink()
    return len(found)


def ask(folder, unanswered):
    """Groups the prompts by system prompt. Within a group their order is that of their hashes."""
    keys, systems = _keys(folder), sorted({system["content"] for system, _ in unanswered.values()})
    shared = systems[0].rpartition("\n\n")[0] if systems else ""  # the presets' predicates follow it
    lines = [_HEAD.format(replies=folder / "replies.jsonl"), f"##### Every system prompt starts:\n{shared}"]
    for content in systems:
        lines.append(f"\n##### For the prompts below, the system prompt ends:{content.removeprefix(shared)}")
        for key, (system, user) in sorted(unanswered.items()):
            if system["content"] == content:
                keys[str(len(keys) + 1)] = key
                lines.append(f"\n### {len(keys)}\n{user['content']}")
    (folder / "keys.json").write_text(json.dumps(keys))
    (folder / "prompts.txt").write_text("\n".join(lines) + "\n" if unanswered else "", "utf-8")


def run_round(folder, replay, cases):
    folder.mkdir(parents=True, exist_ok=True)
    recorded = record(folder, replay)
    for case in cases:
        play(case, replay)
    ask(folder, replay.unanswered)
    if replay.unanswered:
        return (
            f"Recorded {recorded} replies. {len(replay.unanswered)} prompts wait in {folder / 'prompts.txt'}"
        )
    replay.save(replay.used)  # without the replies to prompts that have since changed
    return f"Recorded {recorded} replies. Done: every prompt has one."


def _keys(folder):
    file = folder / "keys.json"
    return json.loads(file.read_text()) if file.exists() else {}


def main():
    parser = argparse.ArgumentParser("python -m evals._answering", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="outside the repository")
    folder = parser.parse_args().folder.resolve()
    if folder.is_relative_to(Path(__file__).resolve().parents[1]):
        parser.error("FOLDER must be outside the repository, which holds the labels")
    print(run_round(folder, Replay(), [case for cases in parts().values() for case in cases]))


if __name__ == "__main__":
    main()
