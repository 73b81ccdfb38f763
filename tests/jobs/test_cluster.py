"""Two machines on loopback: each process gets the variables that its launcher would set."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd

from graphood.cli import execute
from graphood.fit.cluster import Cluster

DATA = ["dataset=synthetic", "dataset.num_nodes=400", "dataset.num_features=16"]
TRAINING = [*DATA, "method=fusion", "shift=none", "classifier=committee", "method.epochs=100", "logger=none"]
# It stops itself in its third round. With no least interval, every round is saved.
PROGRAM = """
import os, sys
from graphood.cli import execute

execute("--version", [])  # sets the environment, before torch is imported
from graphood.fit import callbacks

def start_round(self, trainer, *_):
    if trainer.current_epoch == 2 and os.environ["DOOMED"] == "1":
        os.kill(os.getpid(), 9)

callbacks.LEAST_INTERVAL, callbacks.KeepSigterm.on_train_epoch_start = 0, start_round
for line, port in zip(sys.argv[1:], os.environ["PORTS"].split()):
    (command, *arguments), os.environ["MASTER_PORT"] = line.split(), port
    if status := execute(command, [*arguments, "trainer=ddp"]):
        sys.exit(status)
"""


def torchrun(rank):
    return {"TORCHELASTIC_RUN_ID": "x", "WORLD_SIZE": 2, "LOCAL_WORLD_SIZE": 1, "LOCAL_RANK": 0} | dict.fromkeys(
        ("RANK", "GROUP_RANK"), rank
    )


def srun(rank):
    sizes = {"SLURM_NTASKS": 2, "SLURM_STEP_NUM_TASKS": 2, "SLURM_STEP_TASKS_PER_NODE": "1(x2)", "SLURM_LOCALID": 0}
    return sizes | {"SLURM_NTASKS_PER_NODE": 1} | dict.fromkeys(("SLURM_PROCID", "SLURM_NODEID"), rank)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def on_two(launcher, *commands, doomed=None):
    """Each process's status, output and errors."""
    shared = {"MASTER_ADDR": "127.0.0.1", "PORTS": " ".join(free_port() for _ in commands), "PYTHONWARNINGS": "ignore"}
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", PROGRAM, *map(" ".join, commands)],
            env=os.environ
            | shared
            | {k: str(v) for k, v in launcher(rank).items()}
            | {"DOOMED": str(int(rank == doomed))},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in range(2)
    ]
    try:
        return [(*process.communicate(timeout=120), process.returncode) for process in processes]
    finally:
        for process in processes:
            process.kill()


def test_a_killed_rank_is_one_error_and_the_run_resumes_and_scores_as_one_process():
    (_, error, status), _ = on_two(srun, ["train", *TRAINING, "output_dir=run"], doomed=1)
    assert (status, error.count("\n")) == (1, 1)
    assert error.startswith("error: another process of this job has stopped")

    scoring = ["checkpoint=run/model.ckpt", *DATA, "dataset.separation=0.8", "adapter=auto"]
    runs = (["train", *TRAINING, f"output_dir={name}"] for name in ("run", "unbroken"))
    (printed, *first), second = on_two(torchrun, *runs, ["score", *scoring, "output_dir=two"])
    assert (first, second[1:], "Resuming after round 2" in printed) == (["", 0], ("", 0), True)
    assert "Results are in" not in second[0]
    assert Path("run/scores.csv").read_text() == Path("unbroken/scores.csv").read_text()
    assert execute("score", [*scoring, "output_dir=one"]) == 0
    pd.testing.assert_frame_equal(*(pd.read_csv(f"{name}/scores.csv") for name in ("one", "two")), atol=1e-5)


def test_a_batch_script_without_srun_is_no_cluster(monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "4")
    monkeypatch.setenv("SLURM_LOCALID", "0")
    assert Cluster.found() is None
