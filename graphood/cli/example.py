"""`graphood example FOLDER`"""

from collections.abc import Sequence
from pathlib import Path

from graphood.errors import GraphoodError

USAGE = "usage: graphood example FOLDER"


def example(arguments: Sequence[str]) -> None:
    if {"-h", "--help"} & set(arguments):
        print(USAGE)
        return
    if len(arguments) != 1:
        raise GraphoodError(USAGE)

    from graphood.data.example import export, with_another_forum, with_new_units, with_spammers

    folder = Path(arguments[0])
    nodes, edges, topics = with_another_forum(*export(4))
    weeks = [export(0), export(1), with_spammers(*export(2)), with_new_units(*export(3)), (nodes, edges)]
    try:
        folder.mkdir(parents=True)
        topics.to_csv(folder / "topics.csv", index=False)
        for week, tables in enumerate(weeks):
            for name, table in zip(("nodes", "edges"), tables, strict=True):
                table.to_csv(folder / f"{name}{week}.csv", index=False)
    except OSError as error:
        raise GraphoodError(f"cannot write the example to {folder}: {error.strerror}") from error
    print(f"{folder} holds five weekly exports. Week 2 has spammers, week 3 other units, and in week 4 a forum joins.")
