"""Puts the verbs together, and turns each mistake into one line."""

from collections.abc import Sequence

from typer import Abort, Typer, TyperException

from troth_cli._terminal import complain
from troth_cli._verbs import serving

app = Typer(add_completion=False, pretty_exceptions_enable=False)
app.command()(serving.serve)
app.add_typer(serving.keys, name="keys")


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return app(arguments, prog_name="troth", standalone_mode=False) or 0
    except TyperException as error:
        complain(error.format_message())
    except Abort:
        complain("Stopped.")
    except Exception as error:
        from troth import TrothError

        if not isinstance(error, TrothError | OSError | ImportError):
            raise
        complain(str(error))
    return 2
