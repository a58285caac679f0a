"""`python -m troth_server`, a minimal `troth serve`."""

import argparse
import sys

from troth import TrothError
from troth_server import DEFAULT_PORT, serve

parser = argparse.ArgumentParser(prog="python -m troth_server", description="Serve a Troth store over HTTP.")
parser.add_argument("--db", required=True, help="a file, or a postgresql:// URL")
parser.add_argument("--host", default="127.0.0.1")
parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="0 picks a free one, and logs it")
parser.add_argument("--workers", type=int, default=1, help="how many processes share the port")

try:
    serve(**vars(parser.parse_args()))
except TrothError as error:
    sys.exit(f"error: {error}")
