"""What all runs do first and last."""

import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from graphood.data.answers import Answers, read_answers
from graphood.errors import GraphoodError
from graphood.files import atomically, write_text
from graphood.fit.cluster import of_all
from graphood.graph import Graph
from graphood.graph.budget import limited
from graphood.jobs.folder import claim, write_metrics
from graphood.jobs.job import Job
from graphood.jobs.logs import log_results, opened
from graphood.jobs.preparation import Prepared, prepare
from graphood.jobs.provenance import provenance, reset_peak_memory
from graphood.model.model import Model
from graphood.report.page import Section, render
from graphood.report.text import TextTable, column_table
from graphood.trust.verdict import overall

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass
class Run:
    """A job that has its folder, its inputs and its log."""

    job: Job
    prepared: Prepared

    @property
    def data_name(self) -> str:
        dataset = self.prepared.settings["dataset"]
        return Path(dataset["nodes"]).name if self.prepared.dataset.schema else dataset.get("name", "dataset")

    def title(self, subject: str) -> str:
        groups = (subject, "backbone", "shift")
        method, backbone, shift = (self.prepared.settings[group].get("name", group) for group in groups)
        return f"{method} with {backbone} on {self.data_name}" + ("" if shift == "none" else f", shift {shift}")

    def answers(self, graphs: Sequence[Graph], model: Model) -> dict[Graph, Answers]:
        return read_answers(self.job.answers, graphs, model.class_names, model.schema) if self.job.answers else {}

    def publish(
        self,
        title: str,
        sections: Sequence[Section],
        metrics: dict[str, Any],
        tables: list[TextTable],
        figures: dict[str, Figure],
    ) -> dict[str, Any]:
        """Write and log the results, and print them."""
        folder, data, dataset = self.job.output_dir, self.prepared.data, self.prepared.dataset
        plots = [folder / f"{name}.png" for name in figures]
        for path, figure in zip(plots, figures.values(), strict=True):
            with atomically(path) as file:
                figure.savefig(file, format="png", pil_kwargs={"compress_level": 3})

        columns = [column_table(dataset.schema)] if dataset.schema else []
        verdict = overall({section.name: section.verdict for section in sections})
        write_text(folder / "report.html", render(title, verdict, tables + columns, metrics["notes"], sections))

        metrics = metrics | {"verdict": verdict}
        metrics |= {"dropped_edges": dataset.dropped_edges} if dataset.schema else {}
        metrics |= provenance(self.job.trainer.device) | {"data_hash": data.hash, "data_seed": data.seed}
        write_metrics(folder, metrics)
        log_results(self.job.trainer.logger, metrics, tables[0] if tables else None, plots)
        notes = (f"Note: {note}." for note in metrics["notes"])
        print(title, *(f"\n{table}" for table in tables), "", sep="\n")
        print(
            f"Verdict: {verdict['text']}.",
            f"Status: {verdict['status_text']}.",
            *notes,
            f"Results are in {folder}",
            sep="\n",
        )
        print(f"Action: {verdict['action']}. {verdict['action_text']}.")
        return metrics


@contextmanager
def start(job: Job, overwrite: bool = False) -> Iterator[Run]:
    """Claim the run folder, load and check the inputs, and open the log."""
    description = job.description
    name = " ".join(f"{key}={value}" for key, value in description.overrides.items() if key != "output_dir")
    if description.sweep:
        reset_peak_memory()
    with (
        limited(job.memory_limit, job.scratch_dir),
        _in_cluster(job) as folder,
        claim(job.output_dir, description.record, overwrite),
    ):
        prepared = prepare(job)
        if job.trainer.cluster and len({*of_all(prepared.data.hash)}) > 1:
            raise GraphoodError("the processes read different data; give all of them the same files")
        if prepared.dataset.schema and not job.checkpoint:
            print(column_table(prepared.dataset.schema), end="\n\n", flush=True)
        with opened(
            job.logger, job.output_dir, prepared.settings, name[:120] or "defaults", description.sweep
        ) as logger:
            job.trainer = replace(job.trainer, logger=logger, folder=folder)
            try:
                yield Run(job, prepared)
            finally:
                job.trainer = job.trainer.unlogged()


@contextmanager
def _in_cluster(job: Job) -> Iterator[Path]:
    """Gives the run folder. The first process writes it, and what the others print and write is thrown away."""
    if not job.trainer.cluster:
        yield job.output_dir
        return
    with job.trainer.cluster.joined(job.trainer.device) as rank, ExitStack() as stack:
        folder = of_all(job.output_dir.resolve())[0]
        if rank:
            if job.output_dir.resolve() != folder:
                with suppress(OSError):
                    job.output_dir.rmdir()  # Hydra made it, named by this process's clock
            job.output_dir, job.logger = Path(stack.enter_context(TemporaryDirectory())), None
            stack.enter_context(redirect_stdout(io.StringIO()))
        yield folder
