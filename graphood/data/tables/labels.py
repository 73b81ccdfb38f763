"""From a column of labels to classes."""

import re
from collections import Counter
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from graphood.data.tables.table import Cells, listed
from graphood.data.tables.words import plain
from graphood.errors import GraphoodError

MOST_CLASSES = 1000
MARKS = {"na", "n/a", "#n/a", "nan", "null", "<na>", "\\n"}  # for no label
TRUTHS = {"true": "1", "false": "0", "t": "1", "f": "0", "yes": "1", "no": "0", "1": "1", "0": "0"}


class Labels(NamedTuple):
    """The classes, and each row's."""

    class_names: list[str]
    y: np.ndarray  # -1 is no label
    notes: list[str]
    new_classes: tuple[str, ...] = ()


def fit_labels(cells: Cells, as_written: bool) -> Labels:
    """With `as_written`, nothing but a blank stands for no label."""
    texts, places = _distinct(cells)
    counts = dict(zip(texts, np.bincount(places + 1)[1:].tolist(), strict=True))
    marks = set() if as_written else _marks(cells, texts, has_blanks=bool((places < 0).any()))
    truths = _are_truths([text for text in texts if text not in marks])
    # A class is named by its commonest spelling.
    spellings = {_key(text, truths): text for text in sorted(counts.keys() - marks, key=lambda t: (counts[t], t))}
    names = [spellings[key] for key in sorted(spellings)]
    if len(names) < 2:
        found = f"only one class, {names[0]!r}" if names else "no labels"
        raise GraphoodError(f"{cells.table.name}, column {cells.name}: {found}; training needs two classes")
    numbers = {key: number for number, key in enumerate(sorted(spellings))}
    y = np.array([*(-1 if text in marks else numbers[_key(text, truths)] for text in texts), -1])[places]
    note = f"in {cells.name}, {listed(sorted(marks))} is taken for no label; {_keeping(cells)}"
    return Labels(names, y, [note] if marks else [])


def read_labels(cells: Cells, names: list[str]) -> Labels:
    """A class that the model does not know gets a number beyond its own, so it is always predicted wrongly."""
    (texts, places), truths = _distinct(cells), _are_truths(names)
    numbers = {_key(name, truths): number for number, name in enumerate(names)}
    numbers |= {name: number for number, name in enumerate(names)}  # an earlier release kept spellings apart
    found = [numbers.get(text, numbers.get(_key(text, truths))) for text in texts]
    counts, new = np.bincount(places + 1)[1:], Counter[str]()
    for place, text in enumerate(texts):
        if found[place] is None and _key(text) not in {*MARKS, "none", "-1", "-", "?"}:
            new[_key(text)] += int(counts[place])
            found[place] = len(names) + list(new).index(_key(text))
    spelt = {_key(text): text for text in sorted(texts, reverse=True)}
    unseen = listed([f"{spelt[key]} ({count})" for key, count in sorted(new.items(), key=lambda one: (-one[1], one))])
    notes = [f"{cells.name} has labels that the model never saw, which count as errors: {unseen}"] if new else []
    y = np.array([*(-1 if number is None else number for number in found), -1])[places]
    return Labels(names, y, notes, tuple(spelt[key] for key in new))


def _distinct(cells: Cells) -> tuple[list[str], np.ndarray]:
    texts, places = cells.distinct()
    if len(texts) > MOST_CLASSES:
        raise GraphoodError(f"{cells.table.name}, column {cells.name}: more than {MOST_CLASSES:,} classes")
    return texts, places


def _key(text: str, truths: bool = False) -> str:
    """Case matters only in single letters, which may be grades."""
    text = plain(re.sub(r"^\+(?=\d)", "", normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")))
    text = re.sub(r"(?<=[^\W\d]{2})\.$", "", text)
    return TRUTHS.get(text.casefold(), text) if truths else text if len(text) == 1 else text.casefold()


def _are_truths(texts: list[str]) -> bool:
    """Two answers, in any spelling. `yes`, `no`, `true` and `false` together may be four classes."""
    keys = {_key(text).casefold() for text in texts}
    return keys <= TRUTHS.keys() and (len(keys) <= 2 or keys <= {"true", "false", "1", "0"})


def _marks(cells: Cells, texts: list[str], has_blanks: bool) -> set[str]:
    """The texts that stand for no label."""
    keys = {text: _key(text) for text in texts}
    others = set(keys.values()) - MARKS - {"none", "-", "?", "-1"}
    numbered = all(re.fullmatch(r"-?\d+|true|false", key) for key in others)
    # As a grade, "none" is spelt as the others are. Python's None is not.
    pythonic = "None" in texts and others <= {keys[text] for text in texts if text[0].islower()}
    marks = MARKS | {"?"} | ({"none"} if numbered or pythonic else set()) | (set() if "+" in others else {"-"})
    if "-1" in keys.values() and others == {"0", "1"} and not has_blanks:
        wrong = np.isin(cells.text.to_numpy(zero_copy_only=False), [text for text in texts if keys[text] == "-1"])
        cells.refuse(wrong, f"beside 0 and 1 may be a class, or no label; leave such cells blank, or {_keeping(cells)}")
    if len(others) > 1 and others != {"0", "1"} and not any(re.fullmatch(r"-\d+", key) for key in others):
        marks.add("-1")
    return {text for text in texts if keys[text] in marks}


def _keeping(cells: Cells) -> str:
    return f"to keep it as a class, name {cells.name} in dataset.categories"
