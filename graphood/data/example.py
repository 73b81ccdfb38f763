"""A made-up forum that grows week by week: members, what they write about, and who follows whom."""

import numpy as np
import pandas as pd

WORDS = {
    "cooking": "recipe oven bread soup spice pasta baking garden",
    "cycling": "bike gears climb trail helmet race repair coffee",
    "music": "guitar chords album piano concert vinyl mixing coffee",
    "travel": "train hostel hiking visa beach maps photos garden",
}
THEIRS = {  # of another forum, whose topics go with age and spending in another order
    "music": "synth beats playlist drums choir vinyl piano coffee",
    "cycling": "gravel watts saddle peloton climb race repair coffee",
    "sailing": "boat mast harbour knots tides regatta beach maps",
    "cooking": "vegan grill sourdough wok curry recipe baking garden",
}
COMMON = "new here love weekend daily friends learning share tips ideas"
MEMBERS, JOINING, WEEKS = 2000, 80, 8  # at the start; each week


def export(
    week: int, seed: int = 0, words: dict[str, str] = WORDS, labelled: float = 0.5
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The node and edge tables after `week` weeks. Members join, old ones follow more, and all log in later."""
    rng, size = np.random.default_rng(seed), MEMBERS + JOINING * WEEKS
    topic = rng.integers(len(WORDS), size=size)
    joined = np.concatenate([np.sort(rng.integers(-700, 0, MEMBERS)), np.arange(size - MEMBERS) * 7 // JOINING])
    vocabularies, common = [own.split() for own in words.values()], COMMON.split()

    def about(own: int | np.integer) -> str:
        return " ".join([*rng.choice(vocabularies[own], rng.integers(1, 4)), *rng.choice(common, 3)])

    def date(days: np.ndarray) -> pd.Index:
        return (pd.Timestamp("2025-01-06") + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d")

    nodes = pd.DataFrame(
        {
            "member": [f"m{number:04}" for number in range(size)],
            "topic": pd.Series(np.array(list(words))[topic]).where(rng.random(size) < labelled),
            "age": pd.array(np.where(rng.random(size) < 0.1, np.nan, rng.normal(34 + 4 * topic, 8).round()), "Int64"),
            "minutes": rng.lognormal(2.5 + 0.4 * (topic % 2), 0.5).round(1),
            "spend": rng.lognormal(3 + 0.5 * (topic // 2), 0.6).round(2),
            "plan": np.array(["free", "plus", "pro"])[(rng.random(size) * (2 + 0.3 * topic)).astype(int)],
            "verified": rng.random(size) < 0.3 + 0.1 * topic,
            "joined": date(joined),
            "last seen": date(np.maximum(joined, 7 * week - 1 - rng.geometric(0.1, size))),
            "about": [about(own if rng.random() < 0.8 else rng.integers(len(WORDS))) for own in topic],
        }
    )
    source, anyone = rng.integers(size, size=(2, 8 * size))
    by_topic, counts = topic.argsort(), np.bincount(topic)
    peer = by_topic[(counts.cumsum() - counts)[topic[source]] + rng.integers(counts[topic[source]])]
    target, appears = np.where(rng.random(len(source)) < 0.85, peer, anyone), rng.integers(-40, WEEKS, len(source))
    present = MEMBERS + JOINING * week
    kept = (appears < week) & (np.maximum(source, target) < present)
    ids = nodes["member"].to_numpy()
    return nodes[:present], pd.DataFrame({"follower": ids[source[kept]], "followed": ids[target[kept]]})


def with_spammers(nodes: pd.DataFrame, edges: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The last 30 members follow people at random, and the 10 before them have a plan that does not exist."""
    ids, nodes = nodes["member"].to_numpy(), nodes.copy()
    nodes.loc[nodes.index[-40:-30], "plan"] = "trial"
    spam = pd.DataFrame({"follower": ids[-30:].repeat(25), "followed": np.random.default_rng(0).choice(ids, 30 * 25)})
    return nodes, pd.concat([edges, spam])


def with_new_units(nodes: pd.DataFrame, edges: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The export changes to seconds and cents."""
    return nodes.assign(minutes=(60 * nodes["minutes"]).round(), spend=(100 * nodes["spend"]).round()), edges


def with_another_forum(nodes: pd.DataFrame, edges: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Its members join, with words and a topic of their own and no labels. The third table has everyone's topic."""
    theirs, follows = export(4, seed=1, words=THEIRS, labelled=1)
    theirs["member"] = "n" + theirs["member"]
    topics = pd.concat([export(WEEKS, labelled=1)[0][: len(nodes)], theirs])[["member", "topic"]]
    both = pd.concat([nodes, theirs.assign(topic=None)], ignore_index=True)
    return both, pd.concat([edges, "n" + follows], ignore_index=True), topics
