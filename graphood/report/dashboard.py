"""The Weights & Biases workspace. Every key named here is one that a run logs."""

import wandb_workspaces.reports.v2 as wr
import wandb_workspaces.workspaces as ws

VALIDATION_AUROC = "validation/mean/auroc"
WEIGHTS = ("lam", "mu", "gamma")
LOSSES = ("classification", "energy", "uncertainty", "divergence", "generator")
ADAPTATION_LOSSES = ("adapt/symmetry", "adapt/consistency", "adapt/regulariser")
TRENDS = (
    *(f"verdict/{key}" for key in ("accuracy/estimate", "flagged", "failed_checks", "classes_moved")),
    "quality/all/accuracy",
)


def workspace(entity: str, project: str) -> ws.Workspace:
    """Runs are ranked by their validation AUROC, which uses no test data."""
    ranking = ws.Ordering(ws.Summary(VALIDATION_AUROC), ascending=False)
    return ws.Workspace(
        entity=entity,
        project=project,
        name="graphood",
        sections=[ws.Section(name=name, panels=panels, is_open=True) for name, panels in _sections().items()],
        runset_settings=ws.RunsetSettings(order=[ranking]),
    )


def _sections() -> dict[str, list[object]]:
    axes = [*(wr.Config(f"method/{weight}") for weight in WEIGHTS), wr.SummaryMetric(VALIDATION_AUROC)]
    energies = [f"energy/after_{step}/{nodes}" for step in ("generator", "detector") for nodes in ("real", "generated")]
    return {
        "Sweep": [
            wr.ParallelCoordinatesPlot(
                title="Loss weights against validation AUROC",
                columns=[wr.ParallelCoordinatesPlotColumn(axis) for axis in axes],
            )
        ],
        "Losses": _by_round(*(f"loss/{name}" for name in LOSSES), "round/id_score"),
        "Transformed energies": _by_round(*energies),
        "Detection by data set": [
            *_by_dataset("mean/auroc", "mean/aupr", "mean/fpr95", "id_score"),
            wr.MediaBrowser(media_keys=["plots/energies", "plots/roc"]),
        ],
        "Exports": [
            wr.ScatterPlot(title=key, x=wr.Metric("CreatedTimestamp"), y=wr.SummaryMetric(key)) for key in TRENDS
        ],
        "Adaptation": [
            *_by_dataset("mean/before", "mean/after", "mean/gain", "validation/mean/gain"),
            # Rounds start again for each target, so these run along W&B's own step.
            *(wr.LinePlot(title=key, x="Step", y=[key]) for key in ADAPTATION_LOSSES),
            wr.MediaBrowser(media_keys=["plots/gains", "plots/shift", "plots/spectra"]),
        ],
    }


def _by_round(*keys: str) -> list[object]:
    return [wr.LinePlot(title=key, x="round", y=[key]) for key in keys]


def _by_dataset(*keys: str) -> list[object]:
    return [wr.BarPlot(title=key, metrics=[key], groupby=wr.Config("dataset/name")) for key in keys]
