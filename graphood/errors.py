"""The error that users are meant to read."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class GraphoodError(Exception):
    """Bad input or a failed run. The commands print its message as one line, with no traceback."""

    status = 1


class Shifted(GraphoodError):
    """`score` has written its results, and was asked to fail if the graph has shifted."""

    status = 3


class Diverged(GraphoodError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the run diverged: {cause}; try a lower learning rate")
        self.cause = cause


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blame `path` for whatever goes wrong: a parser can raise nearly anything on a damaged file."""
    try:
        yield
    except (GraphoodError, MemoryError):
        raise
    except Exception as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error) or type(error).__name__
        raise GraphoodError(f"cannot read {path}: {cause}") from error


def complain(message: object) -> None:
    print("error:", *str(message).splitlines(), file=sys.stderr)


def quiet_libraries() -> None:
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # `python -W default` shows them
