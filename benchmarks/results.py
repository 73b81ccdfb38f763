"""Puts the tables under `outputs/tables` into `docs/results.md`, and draws the README's picture.

python -m benchmarks.results
"""

import re
from dataclasses import replace
from pathlib import Path

from graphood.config.tabulate import TABLES
from graphood.study.charts import grid_charts
from graphood.study.grid import Grid
from graphood.study.layouts import markdown
from graphood.study.sheets import Sheet, sheets

PAGE, PICTURE = Path("docs/results.md"), Path("docs/quality.png")
PLACE = re.compile(r"(<!-- (\w+) (\d+) -->\n).*?(<!-- end -->)", re.DOTALL)  # a table's name, and how many sheets


def brief(sheet: Sheet) -> Sheet:
    """Ranks and tests stay in the table's own report."""
    end = sheet.header.index("Seeds") + 1
    rows = [[cell.replace("*", "").replace("not run", "-") for cell in row[:end]] for row in sheet.rows]
    caption = re.sub(r" (Rank:|\* and p:).*", "", sheet.caption)
    return replace(sheet, header=sheet.header[:end], rows=rows, caption=caption)


def filled(place: re.Match[str]) -> str:
    """A table that has not run to its end keeps what the page has."""
    if not (TABLES / place[2] / "table.json").exists():
        return place[0]
    grid = Grid.of_table(TABLES / place[2])
    if any(slot.waiting for slot in grid.slots.values()):
        return place[0]
    shown = (markdown(brief(sheet)).replace("### ", "", 1) for sheet in list(sheets(grid))[: int(place[3])])
    return place[1] + "\n\n".join(shown) + "\n" + place[4]


if __name__ == "__main__":
    PAGE.write_text(PLACE.sub(filled, PAGE.read_text("utf-8")), "utf-8")
    next(grid_charts(Grid.of_table(TABLES / "gold_main"))).savefig(PICTURE)
