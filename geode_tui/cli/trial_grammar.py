"""The arguments of the trial and bundle commands of `geode-tui lab`."""

from geode_tui.cli.grammar import Group, add_settings
from geode_tui.cli.lab_grammar import add_method, between

ARMS = "llm, jev, cascade, noul, noul-llm"
FAULTS = "none, wrong-result, wrong-file, lost-changes, false-claim"


def add_commands(lab: Group) -> None:
    trial = lab.add("trial", "run graded tasks through the whole loop", "trial.trial")
    trial.add_argument("file", nargs="?", metavar="TASKS", help="default: the 12 shipped tasks")
    for flag, meaning in {
        "--task": "a task's id (default: all)",
        "--arm": f"{ARMS} (default: llm and jev)",
        "--fault": f"{FAULTS} (default: none)",
    }.items():
        trial.add_argument(flag, action="append", help=f"{meaning}; once for each")
    trial.add_argument("--repeats", type=int, default=1, metavar="N", help="default: 1")
    trial.add_argument("--output", "-o", metavar="FILE", help="default: in the lab's folder")
    trial.add_argument("--estimate", action="store_true", help="stop after counting the runs")
    trial.add_argument(
        "--budget",
        type=between(float, 0.001, 10**6),
        metavar="DOLLARS",
        help="for all the runs together; default: max_cost",
    )
    add_settings(trial)
    lab.add("trial-report FILE", "show a recorded trial, with no model", "trial.report")

    bundle = lab.add(
        "bundle FILE", "copy recorded answers and trials for sharing", "bundle.bundle", nargs="+"
    )
    add_method(bundle).add_argument(
        "--output", "-o", default="bundle", metavar="DIR", help="a new folder; default: bundle"
    )
    again = lab.add(
        "reproduce DIR", "check a bundle, and recompute its figures", "bundle.reproduce"
    )
    again.add_argument("--digest", metavar="HASH", help="the one that its maker published")
