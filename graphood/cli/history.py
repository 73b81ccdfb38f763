"""`graphood history FOLDER`"""

from collections.abc import Sequence
from pathlib import Path

from graphood.errors import GraphoodError

USAGE = "usage: graphood history FOLDER"


def history(arguments: Sequence[str]) -> None:
    if {"-h", "--help"} & set(arguments):
        print(USAGE)
        return
    if len(arguments) != 1:
        raise GraphoodError(USAGE)

    from graphood.study.history import write_history

    try:
        print(write_history(Path(arguments[0]).expanduser()))
    except OSError as error:
        raise GraphoodError(str(error)) from error
