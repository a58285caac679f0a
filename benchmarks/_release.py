"""The first release, unpacked from git history, for benchmarks to compare with."""

import os
import subprocess
import tarfile
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

COMMIT = "6557e29"
ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / "build/bench"


@contextmanager
def building(folder):
    """Yields a scratch folder that becomes `folder` on success, so an interrupted build is never reused."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=CACHE) as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        yield draft
        draft.rename(folder)


def release_tree():
    tree = CACHE / f"release-{COMMIT}"
    if not tree.exists():
        archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, stdout=subprocess.PIPE, check=True)
        with building(tree) as draft, tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
            files.extractall(draft, filter="data")
    return tree


def python_path(tree):
    """The PYTHONPATH that runs the Troth in this source tree."""
    return os.pathsep.join(map(str, [tree / "core/src", *tree.glob("packages/*/src")]))
