"""The cases of the test bed: for each graph, the shifts to try. All are overrides, as on the command line.

A design may look at the `development` grids. `held_out` has other graphs and faults, and `confirmation` yet others.
"""

Grid = list[tuple[str, str]]

ACM, DBLP, CITATION = (f"dataset=citation dataset.source={name}" for name in ("ACMv9", "DBLPv7", "Citationv1"))
CORA, PHOTO, CS, ACTOR = (f"dataset={name}" for name in ("cora", "photo", "coauthor_cs", "actor"))
TOLOKERS, DIGITS, SYNTHETIC = (f"dataset={name}" for name in ("tolokers", "digits", "synthetic"))
SCHOOL = "dataset=fb100 dataset.validation=[] dataset.targets=[Caltech36] dataset.source=Amherst41"
STREAMERS = "dataset=twitch dataset.validation=[] dataset.targets=[PTBR] dataset.source=TW"
MIXED = "dataset.homophily=0.5 dataset.degree=30 dataset.num_features=24 dataset.separation=3 dataset=synthetic"
TWITCH, FB100 = "dataset=twitch", "dataset=fb100"


def cross(graphs: list[str], shifts: list[str]) -> Grid:
    return [(graph, shift) for graph in graphs for shift in shifts]


def faults(kinds: str, *fractions: float) -> list[str]:
    return [f"shift=covariate shift.kinds=[{kinds}] shift.fraction={fraction}" for fraction in fractions]


def standard(*fractions: float) -> list[str]:
    return [f"shift={name} shift.fraction={fraction}" for fraction in fractions for name in ("structure", "feature")]


CLASSES = ["shift=label", "shift=new_class", "shift=new_class shift.fraction=0.1"]
SEEN = [*faults("swap,blank,noise,mask,spam", 0.1), *faults("offset,scale,rewire", 1), *standard(0.01, 0.1, 0.3, 1)]
UNSEEN = [*faults("units,columns,impute,stuffing,cut,ring", 0.001, 0.1), *faults("units,impute,stuffing,ring", 1)]
DRIFT = faults("none,offset,noise,scale,mask,drop,rewire,proportion,proportion+offset,ball,region,units", 1)
OTHER_DRIFT = faults("impute,stuffing,spam,ring,region+scale,proportion+mask", 1)

GRIDS: dict[str, dict[str, Grid]] = {
    "train": {
        "development": [*cross([CORA, PHOTO, ACM, DIGITS, ACTOR], SEEN + CLASSES), (TWITCH, "shift=domain")],
        "held_out": [
            *cross([CS, DBLP, SYNTHETIC], SEEN + UNSEEN + CLASSES),
            *cross([TOLOKERS], SEEN + UNSEEN),
            *cross([CORA, PHOTO], UNSEEN),
            *cross([FB100, ACM], ["shift=domain"]),
        ],
        "confirmation": [
            *cross([CITATION, MIXED], SEEN + UNSEEN + CLASSES),
            *cross([SCHOOL, STREAMERS], SEEN + UNSEEN),
        ],
        "papers": [*cross([CORA, PHOTO, CS], [*standard(1), "shift=label"]), (TWITCH, "shift=domain")],
    },
    "adapt": {
        "development": cross([CORA, PHOTO, ACTOR, DIGITS], DRIFT),
        "held_out": [
            *cross([CS, f"split.train=0.1 split.validation=0.1 {DBLP}", TOLOKERS, SYNTHETIC], DRIFT + OTHER_DRIFT),
            *cross([CORA, PHOTO], OTHER_DRIFT),
        ],
        "papers": [*cross([CORA, PHOTO], ["shift=spurious"]), *cross([TWITCH, FB100], ["shift=domain"])],
        "centred": cross([f"centred {CORA}", f"centred {PHOTO}"], DRIFT),  # with feature columns of mean 0
        "citation": cross([ACM, DBLP, CITATION], ["shift=domain"]),
    },
}
