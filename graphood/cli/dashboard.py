"""`graphood dashboard entity=NAME`"""

import os
from collections.abc import Sequence

from graphood.errors import GraphoodError

USAGE = "usage: graphood dashboard entity=USER_OR_TEAM [project=graphood]"


def dashboard(arguments: Sequence[str]) -> None:
    if {"-h", "--help"} & set(arguments):
        print(USAGE)
        return
    options = {"entity": os.environ.get("WANDB_ENTITY", ""), "project": os.environ.get("WANDB_PROJECT", "graphood")}
    for argument in arguments:
        key, _, value = argument.partition("=")
        if key not in options:
            raise GraphoodError(f"{argument} is not an option; {USAGE}")
        options[key] = value
    if not all(options.values()):
        raise GraphoodError(f"the dashboard needs an entity and a project; {USAGE}")

    from graphood.jobs.wandb_run import no_prompts
    from graphood.report.dashboard import workspace

    with no_prompts():
        print(workspace(**options).save().url)
