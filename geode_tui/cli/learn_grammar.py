"""The arguments of `geode-tui learn`."""

from geode_tui.cli.grammar import Group, add_settings, add_workspace
from geode_tui.cli.lab_grammar import between


def add_commands(learn: Group) -> None:
    listing = learn.add("list", "show what reviews have taught in a workspace", "learn.listing")
    listing.add_argument("--limit", type=int, default=50, help="default: 50; -1 for all")
    add_workspace(listing)
    learn.add("forget CASE", "remove cases; their runs stay", nargs="+", type=int)
    pin = learn.add("pin CASE", "give a correction to every task in its workspace", type=int)
    pin.add_argument("--off", action="store_true", help="only to similar and recent ones")
    learn.add("on", "learn from reviews, and give runs what was learned")
    learn.add("off", "stop learning and giving cases; those kept stay")
    _add_run(learn)
    learn.add("score FILE", "score and plot result files", "learn_bench.score", nargs="+")
    generate = learn.add("generate DIR", "write a scenario of our own", "learn_bench.generate")
    generate.add_argument("--seed", type=int, default=0, help="default: 0")
    size = between(int, 1, 5000)
    generate.add_argument("--serving", type=size, metavar="N", help="tasks a window; default: 72")
    generate.add_argument("--tests", type=size, metavar="N", help="tests a window; default: 30")


def _add_run(learn: Group) -> None:
    run = learn.add("run", "serve and test methods, as ServeLearnBench does", "learn_bench.run")
    run.add_argument("--dataset", required=True, metavar="DIR", help="yours, or a generated one")
    run.add_argument("--scenario", metavar="NAMES", help="default: all that can run here")
    run.add_argument(
        "--method",
        default="lessons",
        metavar="NAMES",
        help="blind, oracle, rag, lessons (the default), FILE.py:CLASS or an entry point",
    )
    run.add_argument("--windows", metavar="NUMBERS", help="such as 0,1; default: all")
    run.add_argument("--workers", type=int, default=8, metavar="N", help="default: 8")
    run.add_argument("--out", metavar="FILE", help="for one scenario and method")
    run.add_argument("--out-dir", default="results", metavar="DIR", help="default: results")
    run.add_argument("--resume", action="store_true", help="go on from the results so far")
    add_settings(run, "model", "base_url", "max_cost")
