"""Exports as other tools make them. Each must give the clean table's graph, or say why it cannot."""

import gzip
import re
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from graphood.data.sources.user_tables import UserTables
from graphood.errors import GraphoodError
from graphood.graph.features import as_dense
from tests.helpers import edge_set

SIZE = 120
DAY = pd.Timestamp("2024-03-01")


def tables(seed=0):
    rng = np.random.default_rng(seed)
    columns = {"id": np.arange(SIZE), "label": np.arange(SIZE) % 3, "x": rng.normal(size=SIZE).round(2)}
    return pd.DataFrame(columns), pd.DataFrame(rng.integers(SIZE, size=(SIZE // 2, 2)), columns=["source", "target"])


NODES, EDGES = tables()


def load(nodes=NODES, edges=EDGES, **options):
    return UserTables(nodes, edges, label="label", **options).load(None, None)


def saved(frame, name="nodes.csv", index=False, **options):
    frame.to_parquet(name, index=index or None) if name.endswith("parquet") else frame.to_csv(
        name, index=index, **options
    )
    return Path(name)


def written(text, name="edges.txt"):
    Path(name).write_text(text)
    return Path(name)


def features(dataset):
    return as_dense(dataset.only_source.graph.x).numpy()


def assert_same(found, expected):
    (first,), (second,) = found.sources, expected.sources
    assert_array_equal(first.graph.ids, second.graph.ids)
    assert_allclose(features(found), features(expected), atol=1e-5)
    assert (first.y.tolist(), edge_set(first.graph.edges)) == (second.y.tolist(), edge_set(second.graph.edges))


def kind_of(values, name="column", **options):
    """As a frame's column, and in a CSV file."""
    nodes = NODES.assign(**{name: values})
    both = [load(one, **options) for one in (nodes, saved(nodes))]
    assert_same(*both)
    return next(str(column) for column in both[1].schema.encoding.columns if column.name == name)


def rich_table(rng):
    tags, seen = ["red", "green", "dark blue", "x1"], DAY - pd.to_timedelta(rng.integers(60, size=SIZE), "D")
    return tables(1)[0].assign(
        label=rng.choice(["a", "b", None], SIZE),
        income=rng.integers(300, 9000, SIZE),
        zip=np.where(np.arange(SIZE) == rng.integers(SIZE), "02134", rng.choice(["98101", "10001"], SIZE)),
        member=rng.random(SIZE) < 0.5,
        last_seen=seen.where(rng.random(SIZE) < 0.9),
        tags=[list(map(str, rng.permutation(tags)[: rng.integers(1, 4)])) for _ in range(SIZE)],
        vector=rng.normal(size=(SIZE, 3)).round(3).tolist(),
        about=[" ".join(rng.choice(["tea,", "cake", "rain", '"sun"', "more\nrain"], 5)) for _ in range(SIZE)],
    )


def european(nodes):
    cells = {
        "x": nodes["x"].map(str).str.replace(".", ","),
        "income": nodes["income"].map("{:,}".format).str.replace(",", "."),
    }
    return nodes.assign(**cells, last_seen=nodes["last_seen"].dt.strftime("%d.%m.%Y"), tags=nodes["tags"].map("|".join))


FORMS = {
    "frame": lambda nodes: nodes,
    "indexed": lambda nodes: nodes.set_index("id"),
    "two levels": lambda nodes: nodes.set_index(["zip", "id"]),
    "numbered rows": lambda nodes: nodes.rename_axis("row"),
    "float ids": lambda nodes: saved(nodes.astype({"id": float})),
    "csv": saved,
    "csv with its index": lambda nodes: saved(nodes, index=True),
    "gzip": lambda nodes: saved(nodes, "nodes.csv.gz"),
    "parquet": lambda nodes: saved(nodes, "nodes.parquet"),
    "indexed parquet": lambda nodes: saved(nodes.set_index("id"), "nodes.parquet", index=True),
    "semicolons": lambda nodes: saved(european(nodes), sep=";"),
    "tabs": lambda nodes: saved(european(nodes), sep="\t"),
    "quoted commas": lambda nodes: saved(european(nodes)),
    "unix times": lambda nodes: saved(
        nodes.assign(last_seen=(nodes["last_seen"] - pd.Timestamp(0)).dt.total_seconds())
    ),
    "yyyymmdd": lambda nodes: saved(nodes.assign(last_seen=nodes["last_seen"].dt.strftime("%Y%m%d"))),
}


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=3, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 9999))
def test_any_form_in_any_order_gives_the_same_graph_in_training_and_in_scoring(form, seed):
    rng = np.random.default_rng(seed)
    clean = load(nodes := rich_table(rng), directed=True)
    kinds = ["text", "number", "age", "number", "tags", "vector", "number", "category"]
    assert [column.kind for column in clean.schema.encoding.columns] == kinds
    nodes, edges = (
        one.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed) for one in (nodes, EDGES)
    )
    nodes, edges = FORMS[form](nodes), edges if seed % 2 else saved(edges, "edges.csv", index=True)
    assert_same(load(nodes, edges, directed=True), clean)
    assert_same(load(nodes, edges, schema=clean.schema), clean)


PAIRS = [f"{source} {target}" for source, target in EDGES.to_numpy()]
NAMES = [
    ("src", "dst"),
    (":START_ID(User)", ":END_ID(User)"),
    ("~from", "~to"),
    ("fromNodeId", "toNodeId"),
    ("id1", "id2"),
]
EDGE_FORMS = {
    **{source: lambda names=(source, target): EDGES.set_axis(names, axis=1).iloc[:, ::-1] for source, target in NAMES},
    "an id first": lambda: saved(EDGES, "e.csv", index=True, index_label="id"),
    "an id before other names": lambda: saved(
        EDGES.set_axis(["a", "b"], axis=1), "e.csv", index=True, index_label="edge_id"
    ),
    "a date before other names": lambda: (
        EDGES.set_axis(["a", "b"], axis=1).assign(start=DAY, end=DAY).iloc[:, [2, 3, 0, 1]]
    ),
    "ports": lambda: EDGES.assign(source_port=5, target_port=6).iloc[:, ::-1],
    "an index of both": lambda: EDGES.assign(calls=1).set_index(["source", "target"]),
    "an array": EDGES.to_numpy,
    "a frame of an array": lambda: pd.DataFrame(EDGES.to_numpy()),
    "floats": lambda: saved(EDGES.astype(float), "e.csv"),
    "unused dicts": lambda: saved(EDGES.assign(more=[{"a": 1}] * len(EDGES)), "e.parquet"),
    "spaces": lambda: written("# A graph\n# of 120 nodes\n" + "\n".join(PAIRS).replace(" ", "   ")),
    "NetworkX": lambda: written("".join(f"{pair} {{'w': 1, 'k': 2}}\n" for pair in PAIRS)),
    "SNAP": lambda: written("# Directed graph, by us\n# FromNodeId\tToNodeId\n" + "\n".join(PAIRS).replace(" ", "\t")),
}


@pytest.mark.parametrize("form", EDGE_FORMS)
def test_the_ends_are_found_by_name_and_keep_their_direction(form):
    assert_same(load(edges=EDGE_FORMS[form](), directed=True), load(directed=True))


def test_named_ends_are_remembered_and_unused_columns_are_named():
    edges = EDGES.set_axis(["b", "a"], axis=1).assign(calls=3).iloc[:, ::-1]
    trained = load(edges=edges, directed=True, edge_source="b", edge_target="a")
    assert trained.notes == ("edges run from b to a; these columns of the edges frame are not used: calls",)
    assert_same(trained, load(directed=True))
    assert_same(load(edges=edges, schema=trained.schema), trained)


@pytest.mark.parametrize("unknown_ids", ["refuse", "drop"])
def test_edges_that_mostly_miss_are_refused_and_dropping_is_not_advised(unknown_ids):
    with pytest.raises(GraphoodError, match="100% of the edges") as error:
        load(edges=EDGES.map("user{}".format), unknown_ids=unknown_ids)
    assert "drop" not in str(error.value)


def test_ids_as_uuids_and_as_long_floats():
    ids = {row: UUID(int=7**row % 2**128) for row in range(SIZE)}
    nodes, edges = NODES.assign(id=NODES["id"].map(ids)), EDGES.map(ids.get)
    as_text = load(nodes.astype({"id": str}), edges.astype(str))
    assert_same(load(saved(nodes, "n.parquet"), edges.map(lambda one: str(one).upper())), as_text)
    long = NODES.assign(id=NODES["id"] + 10**12)
    assert_same(load(long.astype({"id": float}), (EDGES + 10**12).astype(float)), load(long, EDGES + 10**12))
    with pytest.raises(GraphoodError, match="has lost digits"):
        load(NODES.assign(id=NODES["id"] * 4096.0 + 2.0**60))


def test_an_index_with_no_name_holds_the_ids_if_no_column_can():
    assert_same(load(NODES.drop(columns="id")), load())
    assert_same(load(saved(NODES.drop(columns="id"), index=True)), load())


@pytest.mark.parametrize(
    ("labels", "names", "y"),
    [
        ("0 1 2 -1 NA NULL None", "0 1 2", [0, 1, 2, -1, -1, -1, -1]),
        ("-1 +1 1 1.0", "-1 1.0", [0, 1, 1, 1]),
        ("-2 -1 0 1", "-1 -2 0 1", [1, 0, 2, 3]),
        ("True true TRUE false 0 True", "false True", [1, 1, 1, 0, 0, 1]),
        ("None Mild Severe n/a", "Mild None Severe", [1, 0, 2, -1]),
        ("art art. food \uff41rt art", "art food", [0, 0, 1, 0, 0]),
        ("art None food Art art", "art food", [0, -1, 1, 0, 0]),
    ],
)
def test_labels(labels, names, y):
    dataset = load(NODES[: len(y)].assign(label=labels.split()), EDGES[:0])
    assert (dataset.class_names, dataset.only_source.y.tolist()) == (tuple(names.split()), y)


def test_minus_one_beside_0_and_1_is_ambiguous_and_the_advice_works():
    nodes = NODES.assign(label=NODES["label"] - 1)
    with pytest.raises(GraphoodError, match=r"'-1' beside 0 and 1 .* name label in dataset\.categories"):
        load(nodes)
    assert load(nodes, categories=["label"]).class_names == ("-1", "0", "1")


def test_a_later_export_s_labels_are_matched_and_new_ones_named():
    schema = load(NODES.assign(label=NODES["label"] == 0)).schema
    later = load(NODES[:6].assign(label=["TRUE", "0", "no", "NULL", "-1", "maybe"]), EDGES[:0], schema=schema)
    assert later.only_source.y.tolist() == [1, 0, 0, -1, -1, 2]
    assert later.notes == ("label has labels that the model never saw, which count as errors: maybe (1)",)


DATES = DAY - pd.to_timedelta(np.arange(SIZE) % 40, "D")
SECONDS = (DATES - pd.Timestamp(0)).total_seconds().astype(int)


@pytest.mark.parametrize("days", [-400, 30, 3000])
def test_an_age_is_the_same_in_an_export_of_another_time_and_a_fixed_column_stays(days):
    nodes = NODES.assign(seen=DATES, born=DATES - pd.Timedelta(days=9000))
    later = nodes.assign(seen=DATES + pd.Timedelta(days=days))
    later.loc[1:3, "seen"] = pd.Timestamp("2150-01-01")  # slips
    trained = load(nodes)
    assert_allclose(features(load(later, schema=trained.schema))[4:], features(trained)[4:], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("created", DATES.strftime("%Y%m%d").astype(int), "date, as an age"),
        ("z", DATES.strftime("%Y%m%d").astype(int), "date, as an age"),
        ("updatedAt", SECONDS * 1000, "date, as an age"),
        ("date", SECONDS // 86400 + 25569, "date, as an age"),
        ("revenue", SECONDS, "number"),
        ("time spent", np.arange(SIZE) * 1000, "number"),
        ("until", np.where(NODES["label"], DATES.strftime("%F"), "9999-12-31"), 'date, as an age, with "no end"'),
        ("age", np.where(NODES["label"], 20 + NODES["id"] % 40, -999), "number, with blanks, and -999 as one"),
        ("tags", [f"t{n % 7};t{n % 11}" for n in range(SIZE)], "tags, 11 common ones"),
        ("place", [f"Town {n % 5}, Land {n % 5}" for n in range(SIZE)], "category, 5 common values"),
        ("plan", ["a b", "a\xa0b", "A  b\u200b", "c"] * 30, "category, 2 common values"),
        ("about", ["".join("我爱茶雨花山水"[n // 7**k % 7] for k in range(4)) for n in range(SIZE)], "text, 56 words"),
        ("mail", [f"user{n}@{'ab'[n % 2]}.example" for n in range(SIZE)], "codes, 3 common parts"),
        ("vector", [str(np.array([n / 7, 1, -n / 9])) for n in range(SIZE)], "vector of 3"),
        ("band", pd.cut(NODES["x"], 3), "category, 3 common values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_kinds(name, values, kind):
    assert kind_of(values, name) == kind


def test_no_end_squashes_no_other_date_and_a_date_can_stay_in_the_calendar():
    ends = features(load(NODES.assign(until=np.where(NODES["id"] % 20, DATES.strftime("%F"), "9999-12-31"))))
    assert ends[:, 0].std() > 0.5
    assert ends[:, 1].tolist() == (NODES["id"] % 20 == 0).tolist()
    assert kind_of(DATES, numbers=["column"]) == "date, in the calendar"


def test_what_training_was_told_or_shown_is_remembered():
    nodes = NODES.assign(x=[f"{1 + n % 9},{n:03}" for n in range(SIZE)], seen=DATES.strftime("%d/%m/%Y"))
    trained = load(saved(nodes, sep="\t"), pd.concat([EDGES, EDGES[:1] + SIZE]), decimal="comma", unknown_ids="drop")
    assert features(trained)[:, 1].std() > 0.5
    few = nodes[nodes["seen"].str[:2] <= "12"]
    later = load(saved(few, sep="\t"), pd.DataFrame([[0, 40], [40, 0], [0, 1]]), schema=trained.schema)
    assert_allclose(features(later)[:, 1], features(trained)[few.index, 1])
    assert (later.dropped_edges, features(later)[0, 0] < features(later)[1, 0]) == (1, True)


def test_950_beside_1_349_is_ambiguous_if_nothing_tells():
    with pytest.raises(GraphoodError, match="ambiguous"):
        load(saved(NODES.assign(x=[f"{37 * n:,}".replace(",", ".") for n in range(SIZE)])))


@pytest.mark.parametrize("share", [0.03, 0.6])
def test_a_wild_value_counts_as_a_blank_and_marks_its_node(share):
    trained, wild = load(), np.arange(SIZE) < share * SIZE
    later = load(NODES.assign(x=NODES["x"].mask(wild, 999999)), schema=trained.schema)
    assert_allclose(features(later)[:, 0], np.where(wild, 0, features(trained)[:, 0]))
    assert ((later.only_source.graph.unseen != "") == wild).all()
    assert np.abs(features(load(NODES.assign(x=NODES["x"].mask(np.arange(SIZE) == 5, 999999))))).max() < 4


@pytest.mark.parametrize(("closing", "apart"), [('"b', 20), ('"b', 1), ('24"', 9)])
def test_a_stray_quote_is_named(closing, apart):
    lines = NODES.assign(note="a").to_csv(index=False).splitlines()
    lines[50], lines[50 + apart] = lines[50][:-1] + '"a', lines[50 + apart][:-1] + closing
    with pytest.raises(GraphoodError, match="row 51: a quote opens a cell"):
        load(written("\n".join(lines), "nodes.csv"), unknown_ids="drop")


def test_a_column_that_is_not_used_may_hold_anything():
    trained = load(
        NODES.assign(empty=None, key=[f"k{n}" for n in range(SIZE)], junk=[{"a": [1]}] * SIZE), drop=["junk"]
    )
    assert trained.notes == ("the columns empty, key cannot be used: each is empty, or nothing in it repeats",)
    assert_same(load(NODES.assign(empty="vip", junk=np.inf), schema=trained.schema), load())


@pytest.mark.parametrize(
    ("nodes", "options", "message"),
    [
        (
            NODES.astype({"x": str}).replace({"x": {"0.13": "cheap"}}),
            {},
            "train again with the column in dataset.categories",
        ),
        (NODES, {"categories": ["x"]}, "dataset.categories has x, which the model reads as number; train again"),
        (NODES, {"drop": ["X"]}, "dataset.drop has X"),
    ],
)
def test_scoring_gives_no_advice_and_takes_no_option_that_it_would_ignore(nodes, options, message):
    with pytest.raises(GraphoodError, match=re.escape(message)):
        load(nodes, schema=load().schema, **options)


def test_a_file_that_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr("graphood.data.tables.limits.MOST_UNPACKED", 10**6)
    Path("bomb.gz").write_bytes(gzip.compress(b"1,2\n" * 10**6))
    with pytest.raises(GraphoodError, match="more than 1,000,000 bytes"):
        load(Path("bomb.gz"))


@pytest.mark.parametrize("ending", ["\r", ",\n"])
def test_other_line_endings(ending):
    Path("other.csv").write_text(NODES.to_csv(index=False).replace("\n", ending), newline="")
    other = UserTables(Path("other.csv"), EDGES, label="label").load(None, None)
    assert_allclose(features(other), features(load()), atol=1e-6)
