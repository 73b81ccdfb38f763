"""The error that users are meant to read."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class GraphoodError(Exception):
    """Bad input or a failed run. The commands print its message as one line, with no traceback."""

    status = 1


class Stopped(GraphoodError):
    """`score` has written its results, and was asked to fail on what they say."""

    status = 3


class Interrupted(KeyboardInterrupt):
    """The user stopped a run that can go on."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)

    def __str__(self) -> str:
        return f"the same command with output_dir={self.args[0]} goes on from here"


class Diverged(GraphoodError):
    """Numbers stopped being finite, or a loss blew up."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the run diverged: {cause}; try a lower learning rate")
        self.cause = cause


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blame `path` for whatever goes wrong: a parser can raise nearly anything on a damaged file."""
    try:
        yield
    except GraphoodError, MemoryError:
        raise
    except Exception as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error) or type(error).__name__
        raise GraphoodError(f"cannot read {path}: {cause}") from error


@contextmanager
def within_memory() -> Iterator[None]:
    """Torch tells of a failed allocation by a `RuntimeError`, in other words on each device."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        if not isinstance(error, MemoryError) and not re.search("out of memory|can't allocate memory", cause):
            raise
        who, way = ("the GPU", "trainer=cpu") if re.search("CUDA|MPS", cause) else ("the job", "more memory")
        remedy = f"use sampling.mode=neighbours, a lower backbone.hidden, or {way}"
        raise GraphoodError(f"{who} ran out of memory; {remedy}") from error


def complain(message: object) -> None:
    print("error:", *str(message).splitlines(), file=sys.stderr)


def quiet_libraries() -> None:
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # `python -W default` shows them
