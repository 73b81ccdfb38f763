"""What all runs do first and last."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from graphood.report.table import Table
from graphood.run.fitting import Prepared, prepare
from graphood.run.folder import atomically, claim, write_metrics
from graphood.run.job import Job
from graphood.run.provenance import provenance


@dataclass
class Run:
    job: Job
    prepared: Prepared

    def title(self, subject: str) -> str:
        names = (
            self.prepared.settings[group].get("name", group) for group in (subject, "backbone", "dataset", "shift")
        )
        return "{} with {} on {}, shift {}".format(*names)

    def publish(self, metrics: dict[str, Any], table: Table, figures: dict[str, Figure]) -> dict[str, Any]:
        """Write and log the results, and print them."""
        folder = self.job.output_dir
        plots = [folder / f"{name}.png" for name in figures]
        for path, figure in zip(plots, figures.values(), strict=True):
            with atomically(path) as file:
                figure.savefig(file, format="png")
        metrics = metrics | provenance(self.job.trainer.device) | {"data_hash": self.prepared.data_hash}
        write_metrics(folder, metrics)
        self.job.logger.log_results(metrics, table, plots)
        print(table, *(f"Note: {note}." for note in metrics["notes"]), f"Results are in {folder}", sep="\n")
        return metrics


@contextmanager
def start(job: Job) -> Iterator[Run]:
    """Claim the run folder, load and check the inputs, and open the log."""
    description = job.description
    name = " ".join(f"{key}={value}" for key, value in description.overrides.items() if key != "output_dir")
    with claim(job.output_dir, description.config):
        prepared = prepare(job)
        with job.logger.tracking(job.output_dir, prepared.settings, name[:120] or "defaults", description.sweep):
            yield Run(job, prepared)
