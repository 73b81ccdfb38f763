"""The weekly job, on the project's own example."""

import json
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest
import torch

from graphood import Monitor
from graphood.cli import execute
from graphood.data.example import export, with_another_forum, with_new_units, with_spammers
from graphood.data.sources.user_tables import UserTables
from graphood.errors import GraphoodError


def files(nodes, edges, folder=Path("wöchentlich (1)")):
    folder.mkdir(exist_ok=True)
    nodes.to_csv(folder / "nodes.csv", index=False)
    edges.to_csv(folder / "edges.csv", index=False)
    return [f"dataset.nodes={folder / 'nodes.csv'}", f"dataset.edges={folder / 'edges.csv'}"]


def read(folder, name="scores.csv"):
    table = pd.read_csv(Path(folder, name), dtype={"node": str}, keep_default_na=False)
    return table, json.loads(Path(folder, "metrics.json").read_text())


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    options = ["dataset=csv", "dataset.label=topic", "method.epochs=60", "logger=none", f"output_dir={folder / 'run'}"]
    assert execute("train", [*files(*export(0), folder), *options]) == 0
    return folder / "run"


@pytest.fixture
def score(trained, tmp_path):
    def score(nodes, edges, *overrides, status=0, command="score"):
        folder = tmp_path / f"run{len(list(tmp_path.glob('run*')))}"
        arguments = [f"checkpoint={trained / 'model.ckpt'}", *files(nodes, edges), f"output_dir={folder}", *overrides]
        assert execute(command, [*arguments, "logger=none"]) == status
        return folder

    return score


def test_training_scores_every_node_and_finds_its_planted_faults(trained):
    (table, metrics), (nodes, _) = read(trained), export(0)
    assert table["node"].tolist() == nodes["member"].tolist()
    assert set(table["prediction"]) == set(nodes["topic"].dropna())
    assert 0.015 < table["flagged"][nodes["topic"].isna()].mean() < 0.08
    assert min(row["auroc"] for row in metrics["planted"].values()) > 0.75
    assert (metrics["verdict"]["shifted"], metrics["quality"]["all"]["nodes"], metrics["notes"]) == (False, 100, [])


def test_the_training_files_give_the_training_scores_in_any_order_and_without_labels(trained, score):
    nodes, edges = export(0)
    labelled = score(nodes, edges)
    shuffled = score(nodes.drop(columns="topic").sample(frac=1, random_state=0).iloc[:, ::-1], edges[::-1])
    assert len({(folder / "scores.csv").read_text() for folder in (trained, labelled, shuffled)}) == 1
    assert read(labelled)[1]["quality"] is read(shuffled)[1]["quality"] is None  # the committee saw every label


def test_eight_weeks_of_growth_are_not_a_shift(trained):
    model = Monitor.load(trained / "model.ckpt")
    for week in range(1, 9):
        nodes, edges = export(week)
        scores = model.score(nodes, edges)
        assert 0.015 < scores["flagged"][nodes["topic"].isna()].mean() < 0.08
        assert scores.attrs["verdict"]["text"].startswith("not shifted")
        assert scores.attrs["verdict"]["moved_columns"] == []
    assert scores["flagged"][2000:].mean() < 0.08


def test_spammers_are_newly_flagged_with_their_reasons(trained, score):
    table, metrics = read(score(*with_spammers(*export(2)), f"previous={trained}", "fail_on_shift=true"))
    assert table["reason"][-30:].str.contains("edges").mean() > 0.9
    assert (table["reason"][-40:-30] == "its plan, trial, is unlike any value in training").all()
    assert table["flagged"][:-40].mean() < 0.08
    earlier = read(trained)[0]["flagged"].reindex(table.index, fill_value=0)
    assert table["newly_flagged"].equals(table["flagged"] * (1 - earlier))
    assert metrics["newly_flagged"] == table["newly_flagged"].sum()


def test_new_units_fail_the_job_name_the_columns_and_are_adapted_to(score):
    nodes, edges = with_new_units(*export(3))
    table, metrics = read(score(nodes, edges, "fail_on_shift=true", "adapter=align", status=3))
    assert {column["column"] for column in metrics["verdict"]["moved_columns"]} == {"minutes", "spend"}
    right = {name: (table[name] == nodes["topic"])[nodes["topic"].notna()].mean() for name in table if "pred" in name}
    assert right["prediction"] < 0.8 < 0.95 < right["adapted_prediction"]
    predictions, adapted = read(score(nodes.drop(columns="topic"), edges, command="adapt"), "predictions.csv")
    assert predictions["after"].equals(table["adapted_prediction"])
    assert adapted["mean"]["gain"] is None


def test_a_class_that_the_model_lacks_counts_as_wrong(score):
    nodes, edges = export(1)
    nodes.loc[2000:, "topic"] = "sailing"
    metrics = read(score(nodes, edges, "fail_on=degraded", status=3))[1]
    assert (metrics["quality"]["all"]["accuracy"], metrics["verdict"]["accuracy"]["labels"]) == (0, 80)


def test_an_unknown_id_leaves_no_results_or_is_dropped_and_counted(score, capsys):
    nodes, edges = export(0)
    assert {path.name for path in score(nodes[1:], edges, status=1).iterdir()} == {"config.yaml", "failed.txt"}
    assert "'m0000' is not the id of a node" in capsys.readouterr().err
    dropped = read(score(nodes[1:], edges, "dataset.unknown_ids=drop"))[1]["dropped_edges"]
    assert dropped == (edges == "m0000").any(axis=1).sum()


def test_ids_stay_text_in_the_page_and_in_a_spreadsheet(score):
    names = {"m0000": "=cmd|'/c calc'!A1", "m0001": "<script>alert(1)</script>"}
    nodes, edges = (table.replace(names) for table in export(0))
    nodes.loc[:1, "plan"] = "<img src=x>"
    folder, tags, texts, parser = score(nodes, edges), [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed((folder / "report.html").read_text())
    assert (tags.count("script"), {"img", "link"} & set(tags)) == (1, set())  # the page's own
    assert set(names.values()) < set(texts)
    assert "'=cmd|'/c calc'!A1" in set(read(folder)[0]["node"])
    assert read(score(nodes, edges, f"previous={folder}"))[1]["newly_flagged"] == 0


def test_too_few_labels_say_how_many_are_enough(job):
    nodes, edges = export(0)

    def notes(count):
        few = nodes.assign(topic=nodes["topic"].dropna()[:count])
        return " ".join(job(*files(few, edges), "dataset.label=topic", "method.epochs=5").run()["notes"])

    needed = int(notes(30).partition(" labelled nodes are enough")[0].split()[-1])
    assert needed < 90
    assert "no node can be flagged" not in notes(needed)


@pytest.mark.parametrize(
    ("entry", "overrides", "targets"),
    [
        ("train", ["dataset.time=joined", "dataset.periods=2"], 2),
        ("adapt", ["dataset.domain=plan"], 2),
        ("train", ["shift=label", "method=gold", "method.rounds=1", "method.warmup.steps=5"], 1),
        ("train", ["shift=feature", "shift.fraction=0.1"], 1),
        ("adapt", [], 1),
    ],
)
def test_shifts_and_methods_work_on_tables(job, entry, overrides, targets):
    quick = [] if "method=gold" in overrides else ["method.epochs=20"]
    metrics = job(*files(*export(0)), "dataset.label=topic", *overrides, *quick, entry=entry).run()
    assert len(metrics["targets"]) == targets
    assert all(0 < value <= 1 for key, value in metrics["mean"].items() if key in ("auroc", "after"))


@pytest.mark.parametrize(("graphs", "new"), [(("structure", "graph"), 1000), (("north", "south"), 0)])
def test_earlier_flags_are_those_of_the_same_graph_or_else_of_all_its_parts(score, graphs, new):
    nodes, edges = export(0)
    earlier = pd.DataFrame({"graph": [graphs[0]] * 1000 + [graphs[1]] * 1000, "node": nodes["member"], "flagged": 1})
    earlier.to_csv("earlier.csv", index=False)
    table, _ = read(score(nodes, edges, "previous=earlier.csv"))
    assert table["flagged"][:1000].any()
    assert table["flagged"][1000:].any()
    assert table["newly_flagged"].equals(table["flagged"] * (table.index < new))


def test_the_api_takes_another_false_alarm_rate_for_one_call(trained):
    model = Monitor.load(trained / "model.ckpt")
    for options, rate in (({"false_alarm_rate": 0.3}, 0.3), (None, 0.05)):
        scores = model.score(*export(0), options=options)
        assert scores["flagged"].eq(scores["p_value"] <= rate).all()


@pytest.mark.parametrize("option", ["backbone=sage", "method.epochs=3", "split.train=0.3", "dataset.drop=[age]"])
def test_an_option_that_score_would_ignore_is_refused(score, capsys, option):
    score(*export(0), option, status=1)
    assert option.partition("=")[0] in capsys.readouterr().err


def test_a_late_failure_does_not_free_a_finished_folder(trained, monkeypatch, refused):
    def full(*_):
        raise OSError("No space left on device")

    arguments = [f"checkpoint={trained / 'model.ckpt'}", *files(*export(0)), "output_dir=week"]
    with monkeypatch.context() as patch:
        patch.setattr("graphood.jobs.session.log_results", full)
        assert "No space" in refused(*arguments, command="score")
    assert "already holds" in refused(*arguments, "false_alarm_rate=0.2", command="score")


def test_a_failed_run_leaves_the_users_folder(refused):
    Path("mine").mkdir()
    refused("checkpoint=nowhere.ckpt", "output_dir=mine", command="score")
    assert Path("mine").is_dir()


@pytest.mark.parametrize("entry", ["train", "adapt"])
def test_dollars_in_a_name_break_no_plot(job, entry):
    nodes, edges = (table[:800] for table in export(0))
    nodes["plan"] = nodes["plan"].map({"free": "$", "plus": "$$", "pro": "_$^$"})
    run = job(*files(nodes, edges[:0]), "dataset.label=topic", "dataset.domain=plan", "method.epochs=2", entry=entry)
    assert set(run.run()["targets"]) == {"$$", "_$^$"}


def with_a_new_topic():
    """The other forum alone, and its members' topics."""
    nodes, edges, topics = with_another_forum(*export(0))
    theirs = nodes["member"].str.startswith("n")
    return (
        nodes[theirs].drop(columns="topic"),
        edges[edges["follower"].str.startswith("n")],
        topics.set_index("member")["topic"][-theirs.sum() :],
    )


def test_ask_answer_and_retrain(trained, score):
    nodes, edges, truth = with_a_new_topic()
    asked = pd.read_csv(score(nodes, edges, "ask=60") / "ask.csv", dtype=str)
    assert (list(asked)[:3], asked["label"].isna().all()) == (["node", "label", "age"], True)
    assert asked["about"].tolist() == nodes.set_index("member")["about"][asked["node"]].tolist()
    asked["label"] = truth[asked["node"]].str.upper().to_numpy()
    asked.loc[::10, "label"] = None
    asked.sort_values("node").to_csv("answers.csv", sep=";", index=False, encoding="utf-8-sig")
    answered = score(nodes, edges, "answers=answers.csv")
    table, metrics = read(answered)
    right, stated = table["prediction"] == truth.to_numpy(), metrics["verdict"]["accuracy"]
    assert (stated["answers"], metrics["verdict"]["status"]) == (54, "degraded")
    assert abs(stated["estimate"] - right.mean()) < stated["high"] - stated["low"] < 0.25
    assert (table["adapted_prediction"].str.lower() == truth.to_numpy()).mean() > right.mean() + 0.08
    assert list(table)[-4:] == ["adapted_prediction", "adapted_confidence", "risk", "candidates"]

    old_nodes, old_edges = export(0)
    both = files(pd.concat([old_nodes, nodes]), pd.concat([old_edges, edges]))
    options = ["dataset.label=topic", "method.epochs=20", "logger=none", "output_dir=again", f"previous={answered}"]
    assert execute("train", [*both, *options]) == 0
    old, new = (Monitor.load(Path(folder, "model.ckpt")).model for folder in (trained, "again"))
    assert (new.class_names[-1], len(pd.read_csv("again/answers.csv"))) == ("SAILING", 54)
    before = old.read(UserTables(old_nodes, old_edges))[1].only_source.labelled()
    assert torch.equal(old.known.part(before), new.known.part(before))
    compared = read("again")[1]["previous"]
    assert (compared["nodes"], compared["old"]) == (
        54,
        pytest.approx(right[truth.index.isin(asked.dropna(subset="label")["node"])].mean()),
    )
    assert compared["low"] < compared["gain"] < compared["high"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_answers_that_we_did_not_draw_give_no_interval_and_bad_ones_are_named(trained):
    model, (nodes, edges, truth) = Monitor.load(trained / "model.ckpt"), with_a_new_topic()
    plain = model.score(nodes, edges)
    chosen = model.score(nodes, edges, answers=truth[plain.nlargest(50, "risk")["node"]])
    assert chosen.attrs["verdict"]["accuracy"] == plain.attrs["verdict"]["accuracy"]
    assert chosen["prediction"].equals(plain["prediction"])
    for answers, cause in (
        ({"nobody": "music"}, "'nobody' is not the id of a node"),
        ({"nm0001": "musci"}, "nearly 'music'; if it is a class of its own, write new:musci"),
        ({"nm0001": None}, "has no answers"),
        (pd.DataFrame({"member": ["nm0001"] * 2, "topic": ["music", "travel"]}), "row 2.* has another answer"),
    ):
        with pytest.raises(GraphoodError, match=cause):
            model.adapt(nodes, edges, answers=answers)
    after = model.adapt(nodes, edges, answers={"nm0001": "new:musci"})["after"]
    assert (after[1], (after == "musci").mean() < 0.1) == ("musci", True)
    sailors = truth[truth == "sailing"][:20]  # examples of the new class alone
    assert (
        (model.adapt(nodes, edges, answers=sailors)["after"] == "sailing") == (truth == "sailing").to_numpy()
    ).mean() > 0.85
