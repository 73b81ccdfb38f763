"""A sheet as plain text, Markdown and LaTeX."""

import re

from graphood.report.formats import aligned
from graphood.study.sheets import Sheet

LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": "$<$", ">": "$>$", "±": r"$\pm$", "†": r"$\dagger$", "*": "$^*$", "[": "{[}", "]": "{]}", "\n": " "}
)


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
