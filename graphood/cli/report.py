"""`graphood report FOLDER`"""

from collections.abc import Sequence
from pathlib import Path

from graphood.errors import GraphoodError

USAGE = "usage: graphood report FOLDER [baseline=ROW]"


def report(arguments: Sequence[str]) -> None:
    if {"-h", "--help"} & set(arguments):
        print(USAGE)
        return
    baselines = [argument.removeprefix("baseline=") for argument in arguments if argument.startswith("baseline=")]
    folders = [argument for argument in arguments if not argument.startswith("baseline=")]
    if len(folders) != 1:
        raise GraphoodError(f"report takes one folder; {USAGE}")

    from graphood.study.book import write_report

    try:
        print(write_report(Path(folders[0]).expanduser(), *baselines[-1:]))
    except OSError as error:
        raise GraphoodError(str(error)) from error
