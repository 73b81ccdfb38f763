"""The `graphood` command, and the entry points of the scripts."""

import gc
import io
import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from graphood.errors import GraphoodError, complain, quiet_libraries

USAGE = """usage: graphood COMMAND [key=value ...]

  train      train a model, and measure how well it finds shifted nodes
  adapt      adapt a model to shifted graphs, without their labels
  score      list the nodes of a new graph that a saved model should not be trusted on
  history    a row for each run in a folder, and their trends
  report     turn a folder of runs into tables, plots and a page
  example    write a small graph, and weekly exports of it, to try these on
  dashboard  build the Weights & Biases dashboard

`graphood COMMAND --help` lists a command's options, and `graphood --version` prints the version."""
JOBS, TOOLS = ("train", "adapt", "score"), ("history", "report", "example", "dashboard")


def main() -> NoReturn:
    command, *arguments = sys.argv[1:] or ["--help"]
    _exit_after(command, arguments)


def train() -> NoReturn:
    _exit_after("train", sys.argv[1:])


def adapt() -> NoReturn:
    _exit_after("adapt", sys.argv[1:])


def _exit_after(command: str, arguments: Sequence[str]) -> NoReturn:
    quiet_libraries()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack ±
    gc.set_threshold(50_000)  # the libraries' million objects are else swept again and again as they are imported
    status = execute(command, arguments)
    if "triton" not in sys.modules:  # which would list what is left as leaks
        gc.freeze()  # the last sweep takes a fifth of a small job's time
    sys.exit(status)


def execute(command: str, arguments: Sequence[str]) -> int:
    """Returns the exit status."""
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # torch then takes huge pages, and large graphs fault far less
    os.environ.setdefault("MKL_CBWR", "AUTO,STRICT")  # products then do not depend on the number of threads
    os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")  # Apple's GPUs lack some operators
    os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")  # DDP has advice that does not apply
    try:
        match command:
            case _ if command in JOBS:
                from graphood.config.launch import launch

                return launch(command, arguments)
            case "history":
                from graphood.cli.history import history

                history(arguments)
            case "report":
                from graphood.cli.report import report

                report(arguments)
            case "example":
                from graphood.cli.example import example

                example(arguments)
            case "dashboard":
                from graphood.cli.dashboard import dashboard

                dashboard(arguments)
            case "-h" | "--help":
                print(USAGE)
            case "--version":
                from importlib.metadata import version

                print(f"graphood {version('graphood')}")
            case "-sc" | "--shell-completion":
                return _complete([command, *arguments])
            case _:
                raise GraphoodError(f"{command} is not a command; `graphood --help` lists them")
    except GraphoodError as error:
        complain(error)
        return 1
    except KeyboardInterrupt as error:
        complain("; ".join(filter(None, ["interrupted", str(error)])))
        return 130
    return 0


def _complete(arguments: list[str]) -> int:
    """Hydra completes the options of one program, so it is shown the line without its command."""
    from graphood.config.launch import launch

    if not arguments[-1].startswith("query="):
        return launch("train", arguments)
    match re.split(r"\s+", os.environ.get("COMP_LINE", "").lstrip(), maxsplit=2):
        case [_, start]:
            print(*(name for name in JOBS + TOOLS if name.startswith(start)))
        case [program, command, options] if command in JOBS:
            os.environ["COMP_LINE"] = f"{program} {options}"
            return launch(command, arguments)
    return 0
