"""Each system's own environment, and a process in it that holds the system open."""

import json
import os
import select
import shutil
import subprocess
import sys
from functools import cache, partial

from benchmarks._release import CACHE, ROOT, python_path, release_tree

REQUIREMENTS = {
    "troth": ["--editable", str(ROOT)],
    "troth-numpy": ["--editable", str(ROOT), "numpy"],
    "langgraph": ["langgraph-checkpoint-sqlite==3.1.2", "orjson"],
    "mempill": ["mempill==0.4.0"],
    "mem0": ["mem0ai==2.2.1"],
    "vayl": ["vayl-mcp==0.10.0"],
}
SYSTEMS = {
    "SQLite": ("troth", "bare:Bare"),
    "Troth": ("troth", "ours:Troth"),
    "SqliteStore": ("langgraph", "sqlite_store:Store"),
    "mempill": ("mempill", "peer_mempill:Mempill"),
    "Troth, vectors": ("troth-numpy", "ours:TrothWithVectors"),
    "SqliteStore, vectors": ("langgraph", "sqlite_store:StoreWithVectors"),
    "mem0": ("mem0", "peer_mem0:Mem0"),
    "Vayl": ("vayl", "peer_vayl:Vayl"),
    "Release 0.1": ("troth", "ours:Troth"),
    "Release 0.1, vectors": ("troth-numpy", "ours:TrothWithVectors"),
}


class Failed(Exception):
    pass


@cache
def interpreter():
    """The same Python for every system. SqliteStore's vector index needs one that can load extensions."""
    check = "import sqlite3, sys; sqlite3.Connection.enable_load_extension; assert sys.version_info > (3, 11)"
    for python in (sys.executable, *filter(shutil.which, ["python3", "/usr/bin/python3"])):
        if subprocess.run([python, "-c", check], capture_output=True).returncode == 0:
            return python
    return sys.executable


@cache
def install(name):
    uv, folder = shutil.which("uv") or ROOT / ".tools/bin/uv", CACHE / name
    subprocess.run([uv, "venv", "-q", "--allow-existing", "--python", interpreter(), folder], check=True)
    command = [uv, "pip", "install", "-q", "--compile-bytecode", "--python", folder, *REQUIREMENTS[name]]
    subprocess.run(command, check=True)
    return folder / "bin/python"


class Remote:
    """A system's methods, called in its process."""

    def __init__(self, name, folder, url, timeout=120):
        environment, kind = SYSTEMS[name]
        folder.mkdir(exist_ok=True)
        # No key or address of the caller's reaches a peer, and every model URL is the stand-in's.
        settings = {"PATH": os.environ["PATH"], "HOME": str(folder.parent), "OPENAI_API_KEY": "none"}
        settings |= {"OPENAI_BASE_URL": url, "EMBED_BASE_URL": url, "LLM_PROVIDER": "openai"}
        settings |= {"MEM0_TELEMETRY": "False", "LANGSMITH_TRACING": "false", "OTEL_SDK_DISABLED": "true"}
        settings |= {"FASTMCP_CHECK_FOR_UPDATES": "off"}
        if name.startswith("Release"):
            settings["PYTHONPATH"] = python_path(release_tree())
        self.timeout = timeout
        self.process = subprocess.Popen(
            [install(environment), "-m", "benchmarks.systems.worker"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            cwd=ROOT, env=settings, text=True, bufsize=1,
        )  # fmt: skip
        try:
            self.methods = self.call("open", kind, str(folder))
        except Failed:
            self.__exit__()
            raise

    def call(self, *request):
        print(json.dumps(request), file=self.process.stdin)
        if not select.select([self.process.stdout], [], [], self.timeout)[0]:
            raise Failed(f"stopped after {self.timeout} s")
        reply = json.loads(self.process.stdout.readline() or '{"error": "its process ended"}')
        if "error" in reply:
            raise Failed(reply["error"])
        return reply["result"]

    def __getattr__(self, name):
        return partial(self.call, name)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.stdin.close()  # the worker ends, and with it any server that it started
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self.process.stdout.close()
