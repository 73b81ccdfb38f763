"""Tables as plain text, Markdown and LaTeX, and text that is safe in a spreadsheet or a page."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

if TYPE_CHECKING:
    from graphood.report.sheets import Sheet

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
SIGNED_NUMBER = re.compile(r"[+-]\d+(?:\.\d+)?")  # it starts like a formula, and is safe
LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": "$<$", ">": "$>$", "±": r"$\pm$", "†": r"$\dagger$", "*": "$^*$", "[": "{[}", "]": "{]}", "\n": " "}
)


def inert(text: str) -> str:
    """A leading quote stops a spreadsheet from running a cell as a formula."""
    return f"'{text}" if text.startswith(FORMULA_STARTS) and not SIGNED_NUMBER.fullmatch(text) else text


def aligned(rows: list[list[str]], right: list[bool]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "  ".join(f"{{:{'<>'[side]}{width}}}" for side, width in zip(right, widths, strict=True))
    return [layout.format(*row).rstrip() for row in rows]


def _right(sheet: Sheet) -> list[bool]:
    return [number >= sheet.names for number in range(len(sheet.header))]


def plain(sheet: Sheet) -> str:
    return "\n".join([sheet.title, *aligned([sheet.header, *sheet.rows], _right(sheet)), sheet.caption])


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*|<&]|\](?=[(\[:])|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(text.splitlines()))


def markdown(sheet: Sheet) -> str:
    header, *rows = ("| " + " | ".join(map(markdown_text, row)) + " |" for row in (sheet.header, *sheet.rows))
    rule = "|" + "".join("--:|" if right else "---|" for right in _right(sheet))
    return "\n".join([f"### {markdown_text(sheet.title)}", "", header, rule, *rows, "", markdown_text(sheet.caption)])


def latex(sheet: Sheet, title: str) -> str:
    """It needs the package booktabs."""
    header, *rows = (" & ".join(cell.translate(LATEX) for cell in row) + r" \\" for row in (sheet.header, *sheet.rows))
    caption = f"{title}. {sheet.title}. {sheet.caption}".translate(LATEX)
    sides = "".join("lr"[right] for right in _right(sheet))
    start = [
        r"\begin{table}",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{{sides}}}",
        r"\toprule",
        header,
        r"\midrule",
    ]
    return "\n".join([*start, *rows, r"\bottomrule", r"\end{tabular}", r"\end{table}"])


@cache
def template(name: str) -> jinja2.Template:
    return jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True).get_template(name)
