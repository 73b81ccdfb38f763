"""Building a Lightning `Trainer` from a `Fitter`, and running it quietly."""

import gc
import inspect
import os
import pickle
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from lightning.fabric import Fabric
from lightning.fabric.plugins.environments import LightningEnvironment
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import Checkpoint, ProgressBar
from lightning.pytorch.utilities.exceptions import SIGTERMException
from torch.multiprocessing import ProcessExitedException, ProcessRaisedException

from graphood.data.module import GraphDataModule
from graphood.errors import GraphoodError
from graphood.fit.callbacks import AtomicFiles, KeepSigterm, OwnNoise, Resumable
from graphood.fit.curves import replay
from graphood.fit.fitter import Fitter
from graphood.fit.stepwise import PRECISIONS, Stepwise
from graphood.graph import Graph

# Arguments that Lightning honours only under automatic optimisation, and their idle values.
AUTOMATIC = {"gradient_clip_val": (None, 0), "gradient_clip_algorithm": (None,), "accumulate_grad_batches": (1,)}
OWN = {"logger": "logger=", "callbacks": "+callbacks.NAME._target_="}
WORTH_A_SWEEP = 2_000_000  # weights; a sweep of the garbage takes a tenth of a second


def check(fitter: Fitter) -> None:
    known = inspect.signature(fitter.trainer() if fitter.trainer else Trainer).parameters
    for key, value in fitter.options().items():
        if key not in known and "kwargs" not in known:
            hint = "".join(f"; did you mean {name}?" for name in get_close_matches(key, known, n=1))
            raise GraphoodError(f"trainer.{key} is not an argument of Lightning's Trainer{hint}")
        if key in OWN:
            raise GraphoodError(f"trainer.{key} is set by {OWN[key]}")
        if value not in AUTOMATIC.get(key, (value,)):
            raise GraphoodError(f"trainer.{key} needs automatic optimisation, and these methods take their own steps")
    with _quietly():
        if (precision := build(fitter, 1, True, Path()).precision) not in PRECISIONS:
            raise GraphoodError(f"trainer.precision={precision} is not one of {', '.join(PRECISIONS)}")


def build(fitter: Fitter, rounds: int, trains: bool, folder: Path, resume: Resumable | None = None) -> Trainer:
    """The user's options win over ours. `trains` is false for an adapter's fit."""
    options, shared = fitter.options(), fitter.processes > 1
    chosen = [one for one in fitter.callbacks().values() if one and _serves(one, trains)]
    if options.get("enable_progress_bar") is False or not (options.get("enable_progress_bar") or sys.stdout.isatty()):
        chosen = [one for one in chosen if not isinstance(one, ProgressBar)]
    # Each round reports its validation score itself, so Lightning's loop runs only if something may read it.
    asked = any("val" in key for key in options) or any(not isinstance(one, ProgressBar) for one in chosen)
    ours: list[Callback] = [KeepSigterm(), OwnNoise(torch.initial_seed())] if shared else [KeepSigterm()]
    plugins = options.pop("plugins", None) or []
    defaults: dict[str, Any] = {
        "default_root_dir": folder,
        "accelerator": fitter.accelerator,
        "devices": [fitter.index] if fitter.accelerator == "cuda" and not shared else fitter.processes,
        # Alternating optimisers leave most weights out of each step.
        "strategy": "ddp_spawn_find_unused_parameters_true" if shared else "auto",
        "use_distributed_sampler": False,
        # Our own processes, inside a Slurm job too.
        "plugins": [LightningEnvironment(), AtomicFiles(), *(plugins if isinstance(plugins, list) else [plugins])],
        "max_epochs": -1 if "max_steps" in options else rounds,
        "limit_val_batches": 1.0 if trains and asked else 0,
        "num_sanity_val_steps": 0,
        "logger": (not shared and fitter.logger) or False,  # a log cannot follow into other processes
        "log_every_n_steps": 1,
        "callbacks": [*ours, *chosen, *filter(None, [resume])],
        "enable_checkpointing": any(isinstance(one, Checkpoint) for one in chosen),
        "enable_progress_bar": any(isinstance(one, ProgressBar) for one in chosen),
        "enable_model_summary": False,
    }
    if cluster := fitter.cluster:
        defaults |= {"devices": cluster.local_size, "num_nodes": cluster.size // cluster.local_size}
        defaults["strategy"], defaults["plugins"][0] = "ddp_find_unused_parameters_true", cluster.plugin()
    try:
        return (fitter.trainer() if fitter.trainer else Trainer)(**defaults | options)
    except (TypeError, ValueError, ImportError) as error:
        raise GraphoodError(f"Lightning refuses the trainer's options: {_line(error)}") from error


def _serves(callback: Any, trains: bool) -> bool:
    """One that watches a figure goes to the fits that log it. Checkpoints are else of training alone."""
    if not isinstance(callback, Callback):
        raise GraphoodError(f"each entry of callbacks must have the _target_ of a Lightning callback, not {callback}")
    if watched := getattr(callback, "monitor", None):
        return watched.startswith("adapt/") != trains
    return trains or not isinstance(callback, Checkpoint)


def fit(fitter: Fitter, module: Stepwise, data: GraphDataModule | Graph, resume: Resumable | None = None) -> None:
    data = GraphDataModule(data) if isinstance(data, Graph) else data
    module.use_mixed_precision(bool(fitter.mixed_precision))
    # Under Slurm, Lightning goes on from any hpc_ckpt file in its folder, so that is never the working one.
    with _quietly(), TemporaryDirectory() as empty:
        trainer = build(fitter, module.rounds, module.takes_labels, fitter.folder or Path(empty), resume)
        try:
            trainer.fit(module, datamodule=data, ckpt_path=resume.progress() if resume else None)
        except RuntimeError as error:
            if "Early stopping conditioned" not in str(error):
                raise
            raise GraphoodError(_line(error)) from error
    if fitter.cluster:  # each process has its own BatchNorm statistics, and all must score alike
        for tensor in (*module.parameters(), *module.buffers()):
            torch.distributed.broadcast(tensor.detach(), 0)
    replay(fitter.logger if fitter.processes > 1 else None, module.history)
    module.trainer = data.trainer = None
    del trainer
    if any(graph.is_large for graph in data.graphs) or sum(map(torch.numel, module.parameters())) > WORTH_A_SWEEP:
        gc.collect()  # Lightning's objects refer to each other, and would keep the optimisers and the graph


def share_out[T](fitter: Fitter, work: Callable[[Fitter, str], T], names: Sequence[str]) -> list[T]:
    with TemporaryDirectory() as folder, _quietly():
        ranks, plugin = min(fitter.processes, len(names)), LightningEnvironment()
        fabric = Fabric(accelerator=fitter.accelerator, devices=ranks, strategy="ddp_spawn", plugins=plugin)
        fabric.launch(_share, fitter, work, names, Path(folder))  # type: ignore[arg-type]
        return [pickle.loads(Path(folder, str(number)).read_bytes()) for number in range(len(names))]


def _share(fabric: Fabric, fitter: Fitter, work: Callable[..., Any], names: Sequence[str], folder: Path) -> None:
    """Results go through files, because Fabric returns only the first process's."""
    for number in range(fabric.global_rank, len(names), fabric.world_size):
        (folder / str(number)).write_bytes(pickle.dumps(work(fitter.alone(fabric.local_rank), names[number])))


def _line(error: BaseException) -> str:
    return " ".join(str(error).split())


@contextmanager
def _quietly() -> Iterator[None]:
    environment, on_interrupt = dict(os.environ), signal.getsignal(signal.SIGINT)
    os.environ.setdefault("PYTHONWARNINGS", "ignore")
    os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")  # advice on loaders and modes that we do not use
            warnings.filterwarnings("ignore", "Detected call of `lr_scheduler.step")  # an optimiser may rest a round
            yield
    except SystemExit as error:
        if isinstance(error.__context__, KeyboardInterrupt):
            signal.signal(signal.SIGINT, on_interrupt)  # Lightning has turned Ctrl-C off, which a notebook would keep
        elif not isinstance(error, SIGTERMException):
            raise  # a launcher has requeued the job
        raise KeyboardInterrupt from error
    except MisconfigurationException as error:
        raise GraphoodError(_line(error)) from error
    except (ProcessRaisedException, ProcessExitedException) as error:
        kind, _, message = str(error).strip().splitlines()[-1].partition(": ")
        raise GraphoodError(
            message if kind.startswith("graphood.") else f"a process failed: {kind} {message}"
        ) from error
    finally:
        for name in os.environ.keys() - environment.keys():  # Lightning leaves its port and thread count behind
            del os.environ[name]
