"""Reading a user's tables: the forms that people save, and the mistakes that they make."""

import csv
import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from graphood.data.sources.user_tables import UserTables
from graphood.data.tables import reader
from graphood.data.tables.dates import days
from graphood.data.tables.numbers import numbers
from graphood.errors import GraphoodError
from graphood.graph.features import as_dense
from tests.helpers import edge_set

NODES = """id,topic,size,price,colour,member,joined,about
007,a,1,1234.5,red,true,2024-01-13,likes tea
7,b,2,0.25,blue,false,2024-02-01,likes green tea
NA,,,3.5,red,true,2024-03-02,"tea, mostly"
é,a,4,-2.75,blue,false,2023-12-31,green things
"""
EDGES = "source,target,strength\n007,7,1\n7,NA,2\nNA,7,3\né,é,1\n"
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def source():
    return UserTables(Path("nodes.csv"), Path("edges.csv"), label="topic")


@pytest.fixture
def load(source):
    def load(nodes=NODES, edges=EDGES, **options):
        for name, text in (("nodes.csv", nodes), ("edges.csv", edges)):
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return replace(source, **options).load(None, None)

    return load


def contents(dataset):
    nodes = dataset.only_source
    return nodes.graph.ids.tolist(), as_dense(nodes.graph.x).tolist(), nodes.y.tolist(), edge_set(nodes.graph.edges)


def rewritten(text, cell=str, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([map(cell, row) for row in csv.reader(io.StringIO(text))])
    return file.getvalue()


def dated(spelling):
    return re.sub(r"\d{4}-\d\d-\d\d", lambda day: f'"{pd.Timestamp(day[0]):{spelling}}"', NODES)


def column(*cells, delimiter=","):
    Path("column.csv").write_text("".join(f'{row}{delimiter}"{cell}"\n' for row, cell in enumerate(["x", *cells])))
    return reader.read(Path("column.csv"), "nodes")[1]


def test_the_clean_file(load):
    dataset = load()
    ids, _, y, edges = contents(dataset)
    assert (ids, y, dataset.class_names) == (["7", "NA", "é", "007"], [1, -1, 0, 0], ("a", "b"))
    assert edges == {(3, 0), (0, 3), (0, 1), (1, 0)}
    kinds = [
        "text, 3 words",
        "category, 2 common values",
        "date, as an age",
        "boolean",
        "number",
        "number, with blanks",
    ]
    assert list(map(str, dataset.schema.encoding.columns)) == kinds


SAVED = {
    "a byte-order mark and CRLF": "\ufeff" + NODES.replace("\n", "\r\n"),
    "tabs": rewritten(NODES, delimiter="\t"),
    "semicolons and decimal commas": rewritten(NODES, lambda cell: cell.replace(".", ","), delimiter=";"),
    "thousands": NODES.replace("1234.5", '"$1,234.50"'),
    "quoted cells": rewritten(NODES, quoting=csv.QUOTE_ALL),
    "a title": "Members, March\n\n" + NODES,
    "a padded title": "Members,,,,,,,\n,,,,,,,\n" + NODES,
    "empty rows": NODES.replace("\nNA", "\n\n  \n,,,,,,,\nNA") + "\n\n",
    "an empty last column": NODES.replace("\n", ",\n"),
    "header case and spaces": NODES.replace("id,topic,size", " ID , Topic,SIZE "),
    "spaces in cells": rewritten(NODES, lambda cell: f" {cell} "),
    "other words": NODES.replace("true", "Yes").replace("false", "0").replace("NA,,,", "NA,,n/a,"),
    "rows in another order": "\n".join(NODES.splitlines()[at] for at in (0, 3, 1, 4, 2)),
    **{f"dates as {form}": dated(form) for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y", "%Y/%m/%d 00:00")},
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(load, form):
    clean = load()
    assert contents(load(SAVED[form])) == contents(load(SAVED[form], schema=clean.schema)) == contents(clean)


def test_parquet_and_frames_give_the_clean_result(load, source):
    clean = contents(load())
    nodes = pd.read_csv("nodes.csv", dtype={"id": str}, keep_default_na=False, na_values=[""], parse_dates=["joined"])
    nodes.astype({"colour": "category"}).set_index("id").to_parquet("nodes.parquet")
    for given_as in (nodes, nodes.set_index("id"), Path("nodes.parquet")):
        assert contents(replace(source, nodes=given_as).load(None, None)) == clean


def test_edges_may_have_no_header_a_direction_weights_and_unknown_ids(load):
    assert contents(load(edges="007,7\n7,NA\n")) == contents(load())
    assert edge_set(load(directed=True).only_source.graph.edges) == {(3, 0), (0, 1), (1, 0)}
    assert load(weight="Strength").only_source.graph.edges.weight.tolist() == [3, 1, 3, 1]
    assert load(edges=EDGES + "7,ghost,1\n,7,1\n", unknown_ids="drop").dropped_edges == 2


def test_a_new_file_is_encoded_as_the_training_file_was(load):
    trained = load(drop=["joined"])
    x, frame = as_dense(trained.only_source.graph.x), pd.read_csv("nodes.csv", dtype=str, keep_default_na=False)
    part = frame.drop(columns="topic").assign(extra=1).iloc[:2, ::-1]
    graph = load(part.to_csv(index=False), "a,b\n", schema=trained.schema).only_source.graph
    assert_close(as_dense(graph.x), x[[0, 3]])


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("blue,false,2024", "green,false,2024", "its colour, green, is unlike"),
        ("false,2024", "7,2024", "its member, 7, is unlike"),
        ("0.25", "9e9", "its price, 9000000000, is unlike"),
        ("2024-02-01", "2031-02-01", ""),
    ],
)
def test_a_value_that_training_never_saw_is_noted_but_a_later_date_is_not(load, old, new, reason):
    unseen = load(NODES.replace(old, new), schema=load().schema).only_source.graph.unseen
    assert [text[: len(reason) or None] for text in unseen] == [reason, "", "", ""]


def test_kinds_can_be_set_and_columns_dropped(load):
    encoding = load(drop=["About", "joined"], categories=["size"], texts=["colour"]).schema.encoding
    assert [one.kind for one in encoding.columns] == ["text", "number", "number"]  # and no size repeats
    assert load(NODES.replace("a,1,", "a,01,").replace("a,4,", "a,01,")).schema.encoding.columns[-1].kind == "category"


def test_the_encoding_sees_only_the_source_of_a_time_or_domain_split(load):
    by_time = load(time="joined")
    assert [by_time.periods.name(span) for span in by_time.periods.targets] == ["2024-03-02"]
    assert not by_time.schema.encoding.columns[-1].blanks  # only the last node has one
    by_domain = load(domain="colour")
    assert {name: mask.tolist() for name, mask in by_domain.domains.items()} == {
        "blue": [True, False, True, False],
        "red": [False, True, False, True],
    }
    assert not by_domain.schema.encoding.columns[-1].blanks


BAD = [
    ({"edges": EDGES + "\n7,07,1\n"}, "edges.csv, row 7, column target: '07' is not the id of a node"),
    ({"edges": "source\n7\n"}, "needs two columns"),
    ({"edges": EDGES + "7,NA,-1\n", "weight": "strength"}, "row 6, column strength: '-1' is not a weight"),
    ({"nodes": NODES.replace("\nNA", "\n7")}, "row 4, column id: '7' is already the id of row 3"),
    ({"nodes": NODES.replace("\nNA", "\n")}, "row 4, column id: a blank is not an id"),
    ({"nodes": "Title\n\n" + NODES.replace("0.25", "inf")}, "row 5, column price: 'inf' is infinite"),
    ({"nodes": NODES.replace("0.25", "1e999")}, "row 3, column price: 'inf' is infinite"),
    ({"nodes": NODES.replace("0.25", "cheap")}, "nodes.csv, row 3, column price: 'cheap' is not a number"),
    ({"nodes": NODES.replace("2024-02-01", "2024-02-31")}, "row 3, column joined: '2024-02-31' is not a date"),
    ({"nodes": NODES.replace("0.25,", "")}, "row 3: '7,b,2,blue"),
    ({"nodes": NODES.replace("likes green", '"likes green').replace('"tea, mostly"', "tea")}, "never closed"),
    ({"nodes": NODES + "Total,,7,,,,,\n"}, "'Total' looks like a row of totals"),
    ({"nodes": NODES.replace(",b,", ",a,")}, "only one class, 'a'"),
    ({"nodes": NODES.replace("price", "size")}, "2 columns named size"),
    ({"nodes": NODES.encode("cp1252")}, "not UTF-8"),
    ({"nodes": NODES.encode("utf-16")}, "not UTF-8"),
    ({"nodes": ""}, "nodes.csv is empty"),
    ({"nodes": NODES.splitlines()[0]}, "a header and no rows"),
    ({"nodes": "id,topic\n7,a\n8,b\n"}, "no feature column"),
    ({"nodes": "," * 50_000 + "a\n"}, "more than 50,000 columns"),
    ({"label": "topics"}, "no column topics, named by dataset.label; did you mean topic?"),
    ({"label": None}, "set dataset.label"),
    ({"label": "id"}, "two roles"),
    ({"domain": "colour", "source": "pink"}, "pink is not"),
]


@pytest.mark.parametrize(("given_as", "message"), BAD, ids=[message for _, message in BAD])
def test_bad_input_is_named(load, given_as, message):
    with pytest.raises(GraphoodError, match=re.escape(message)):
        load(**given_as)


def test_a_missing_feature_column_is_named(load):
    with pytest.raises(GraphoodError, match="no column price, a feature of the model"):
        load(NODES.replace("price", "cost"), schema=load().schema)


def test_what_could_mean_two_things_is_refused_unless_the_file_tells():
    with pytest.raises(GraphoodError, match=r"'1,234' is ambiguous; set dataset\.decimal"):
        numbers(column("1,234", "5"))
    with pytest.raises(GraphoodError, match=r"'01/02/2024' is ambiguous; set dataset\.day_first"):
        days(column("01/02/2024", "03/03/2024"))
    assert numbers(column("1,234", "0,5")).tolist() == [1.234, 0.5]
    assert numbers(column("1.234", "2.500,5", delimiter=";")).tolist() == [1234, 2500.5]
    assert numbers(column("12%", "(3)", "1 000 €")).tolist() == [0.12, -3, 1000]


cells = st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Z"]) | st.sampled_from(',;"\n x'), max_size=8)


@in_one_folder
@given(st.lists(cells.map(lambda text: f"x{text}x"), min_size=2, max_size=9, unique=True), st.sampled_from(",;\t"))
def test_any_ids_come_back_as_they_were_written(load, ids, delimiter):
    nodes = pd.DataFrame({"id": ids, "topic": np.arange(len(ids)) % 2, "size": 1})
    edges = pd.DataFrame({"source": ids[:-1], "target": ids[1:]})
    graph = load(*(table.to_csv(index=False, sep=delimiter) for table in (nodes, edges))).only_source.graph
    assert sorted(graph.ids) == sorted(ids)
    assert {frozenset(graph.ids[list(edge)]) for edge in edge_set(graph.edges)} == set(map(frozenset, edges.to_numpy()))


@in_one_folder
@given(st.lists(st.floats(-1e200, 1e200), min_size=1, max_size=9), st.sampled_from([".,", ",;", ".\t"]))
def test_any_numbers_come_back_and_encode_in_order(load, values, form):
    values = [*values, 0.25]
    written = [repr(value).replace(".", form[0]) for value in values]
    assert numbers(column(*written, delimiter=form[1])).tolist() == values
    nodes = pd.DataFrame({"id": range(len(values)), "topic": np.arange(len(values)) % 2, "size": sorted(values)})
    x = as_dense(load(nodes.to_csv(index=False), "a,b\n").only_source.graph.x)
    assert torch.isfinite(x).all()
    assert (x[:, 0].diff() >= 0).all()


def test_columns_that_look_like_numbers_keep_their_text_where_it_matters(load):
    rows = "".join(f"{row % 3},1.{row}0,{row % 2}.50\n" for row in range(1, 10))
    dataset = load("size,id,topic\n" + rows, "a,b\n1.10,1.20\n", id="id")
    assert (dataset.only_source.graph.ids[0], dataset.class_names) == ("1.10", ("0.50", "1.50"))
    late = "id,topic,size\n" + "".join(f"{row},{row % 2},{'many' if row == 70 else row}\n" for row in range(99))
    with pytest.raises(GraphoodError, match="row 72, column size: 'many' is not a number"):
        load(late, "a,b\n")
