"""Aligned columns, and text that is safe in a spreadsheet or a page."""

import re
from functools import cache
from pathlib import Path

import jinja2

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
SIGNED_NUMBER = re.compile(r"[+-]\d+(?:\.\d+)?")  # it starts like a formula, and is safe


def inert(text: str) -> str:
    """A leading quote stops a spreadsheet from running a cell as a formula."""
    return f"'{text}" if text.startswith(FORMULA_STARTS) and not SIGNED_NUMBER.fullmatch(text) else text


def aligned(rows: list[list[str]], right: list[bool]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "  ".join(f"{{:{'<>'[side]}{width}}}" for side, width in zip(right, widths, strict=True))
    return [layout.format(*row).rstrip() for row in rows]


@cache
def template(name: str) -> jinja2.Template:
    return jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True).get_template(name)
