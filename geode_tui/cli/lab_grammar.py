"""The arguments of `geode-tui lab`."""

from argparse import SUPPRESS, ArgumentTypeError
from collections.abc import Callable

from geode_tui.cli.grammar import Group, Parser, add_settings

_JUDGES = "llm, jev, typesafe, openrouter, local or PROVIDER:NAME"


def add_commands(lab: Group) -> None:
    starter = lab.add(
        "starter", "print a panel whose labels follow from rules", "lab_starter.starter", json=False
    )
    starter.add_argument("--clusters", type=between(int, 1, 10_000), default=20, help="default: 20")
    starter.add_argument("--seed", type=int, default=0)

    panel = lab.add("panel", "put a panel's fixed states to judges", "lab_judges.panel")
    panel.add_argument("file", nargs="?", metavar="FILE", help="default: the starter panel")
    panel.add_argument(
        "--judge", action="append", help=f"{_JUDGES}; once for each (default: llm and jev)"
    )
    panel.add_argument("--output", "-o", metavar="FILE", help="default: in the lab's folder")
    panel.add_argument("--flags", action="store_true", help="ask verdict items as two conditions")
    panel.add_argument("--margin", type=float, help="accuracy that may be lost; usually 0.05")
    panel.add_argument(
        "--tolerance", type=between(float, 0, 0.05), help="for a table's sum; default: 0.025"
    )
    _add_calling(panel)

    report = add_method(lab.add("report FILE", "measure judges from their recorded answers"))
    reviews = add_method(lab.add("reviews", "measure judges against your own reviews"))
    for each in (report, reviews):
        each.add_argument("--html", metavar="FILE", help="also write a page with the plots")

    compare = lab.add("compare JUDGE", "replay past runs to another judge", "lab_judges.compare")
    compare.add_argument(
        "--limit", type=between(int, 1, 10**9), default=200, help="latest runs; default: 200"
    )
    _add_calling(compare)
    spot = lab.add("spot-check", "draw delivered answers at random to mark", "lab.spot_check")
    spot.add_argument("--limit", type=between(int, 1, 1000), default=5, help="default: 5")

    fit = lab.add("fit FILE", "fit and freeze the cascade's threshold")
    fit.add_argument("--judge", help="the decision model, if the file has over two judges")
    fit.add_argument("--reference", metavar="JUDGE", help="the LLM judge behind it")
    fit.add_argument("--replace", action="store_true", help="give up the one that is frozen")
    lab.add("cascade", "show the frozen thresholds, and how often they escalated")


def add_method(parser: Parser) -> Parser:
    group = parser.add_argument_group("method", argument_default=SUPPRESS)
    group.add_argument("--reference", metavar="JUDGE", help="default: the LLM judge")
    group.add_argument("--margin", type=float, help="default: as recorded, or 0.05")
    group.add_argument("--bins", type=int, help="for ECE; default: 10")
    group.add_argument("--closed", choices=["left", "right"], help="a bin's side; default: left")
    group.add_argument("--draws", type=int, help="for intervals; default: 2000")
    group.add_argument("--seed", type=int, help="default: derived from the clusters")
    return parser


def _add_calling(parser: Parser) -> None:
    parser.add_argument("--yes", action="store_true", help="do not ask after the estimate")
    parser.add_argument("--estimate", action="store_true", help="stop after the estimate")
    parser.add_argument(
        "--concurrency",
        type=between(int, 1, 64),
        help="items at once; default: 4, or 1 if embedded",
    )
    parser.add_argument(
        "--rate", type=between(float, 0.001, 10**6), default=5.0, help="calls a second; default: 5"
    )
    add_settings(parser, "model", "judge_model", "base_url", "jev_provider", "max_cost")


def between(kind: Callable[[str], float], least: float, most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= (value := kind(text)) <= most:
            raise ArgumentTypeError(f"write a number from {least:,} to {most:,}")
        return value

    return number
