"""`dataset.text_model`, with a real one. It is skipped where that cannot be had."""

import numpy as np
import pandas as pd
import pytest

from graphood import Monitor
from graphood.data.tables import meaning
from graphood.errors import GraphoodError

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
KNOWN = {"pets": "dog cat rabbit hamster parrot", "food": "bread soup cheese pasta salad"}
UNSEEN = {"pets": "puppy kitten pony goldfish canary", "food": "pizza stew sandwich noodles omelette"}


def tables(words):
    rows = [(kind, f"{owner} {word}") for kind in words for word in words[kind].split() for owner in ("my", "a", "the")]
    return pd.DataFrame(rows, columns=["kind", "about"]).rename_axis("id").reset_index(), np.array([[0, 1]] * 3)


@pytest.mark.filterwarnings("ignore")
def test_words_that_training_never_saw_are_understood_and_kept_in_the_cache(tmp_path, monkeypatch):
    try:
        meaning.text_model(MODEL, download=True)
    except GraphoodError as error:
        pytest.skip(str(error))
    monkeypatch.setattr(meaning, "user_cache_path", lambda _: tmp_path)
    options = {"dataset.text_model": MODEL, "dataset.texts": ["about"], "method.epochs": 5}
    Monitor.fit(*tables(KNOWN), label="kind", options=options).save("model.ckpt")
    model, (nodes, edges) = Monitor.load("model.ckpt"), tables(UNSEEN)
    scores = model.score(nodes, edges)
    assert (scores["prediction"] == nodes["kind"]).mean() > 0.85

    def absent(name, local):
        assert local, "it went to the network"
        raise OSError

    monkeypatch.setattr(meaning, "_loaded", absent)
    assert model.score(nodes, edges).equals(scores)
    with pytest.raises(GraphoodError, match=f"dataset.text_model={MODEL} downloads it"):
        model.score(nodes.assign(about="something new"), edges)
