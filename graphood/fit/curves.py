"""A round's figures, for Lightning's loggers. `self.log` takes only numbers."""

from collections.abc import Iterable, Mapping, Sequence

from lightning.pytorch.loggers import Logger, TensorBoardLogger, WandbLogger
from lightning.pytorch.utilities import rank_zero_only
from torch import Tensor

Row = Mapping[str, Tensor]


def scalars(row: Row) -> dict[str, Tensor]:
    return {f"{name}_mean" if value.ndim else name: value.float().mean() for name, value in row.items()}


@rank_zero_only
def log_histograms(loggers: Sequence[Logger], row: Row) -> None:
    vectors = {name: value for name, value in row.items() if value.ndim}
    for logger in loggers if vectors else ():
        if isinstance(logger, WandbLogger):
            from wandb import Histogram

            logger.experiment.log({name: Histogram(value.tolist()) for name, value in vectors.items()}, commit=False)
        elif isinstance(logger, TensorBoardLogger):
            for name, value in vectors.items():
                logger.experiment.add_histogram(name, value, int(row["round"]) - 1)


def replay(logger: Logger | None, history: Iterable[Row]) -> None:
    """Log rounds that were trained elsewhere: before a restart, in other processes, or by another job."""
    for epoch, row in enumerate(history if logger else ()):
        assert logger
        log_histograms([logger], row)
        logger.log_metrics({name: value.item() for name, value in scalars(row).items()} | {"epoch": epoch}, epoch)
