"""Git clean filter that drops download addresses from uv.lock, so it installs from any index."""

import re
import sys


def portable(lock: str) -> str:
    lock = re.sub(r'registry = "[^"]*"', 'registry = "index"', lock)
    lock = re.sub(r'url = "[^"]*/([^"/]+)"', r'path = "\1"', lock)
    # Without these tables uv sees a lock that is due for a refresh, and doesn't look for local files.
    lock = re.sub(r"^\[package\.metadata[^\n]*\n(?:[^\n]+\n)*\n?", "", lock, flags=re.MULTILINE)
    return lock.rstrip("\n") + "\n"


if __name__ == "__main__":
    sys.stdout.write(portable(sys.stdin.read()))
