"""Every command and its arguments. A command's module is imported only when it is called."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from io import BufferedWriter, FileIO, TextIOWrapper

from engine.base.errors import GeodeError
from engine.base.text import printable
from geode_tui.cli import lab_grammar, learn_grammar, trial_grammar
from geode_tui.cli.grammar import Group, Parser, add_settings, add_workspace
from geode_tui.lean_imports import preload


def build_parser() -> Parser:
    parser = Parser(
        prog="geode-tui",
        description="Check an agent's work against its evidence before you accept it. "
        "With no command, opens the workbench on the current folder.",
    )
    parser.set_defaults(handler="screen.workbench", workspace=".")
    parser.add_argument("--version", action="store_const", const="setup.version", dest="handler")
    add_workspace(parser)
    add_settings(parser)
    top = Group(parser, "tasks", required=False)
    run = add_settings(top.add("run TASK", "do one task; piped input becomes an observation"))
    run.add_argument("--continue", dest="thread", metavar="ID", help="follow up on an earlier run")
    add_workspace(run)
    add_settings(top.add("resume ID", "continue a failed, cancelled or interrupted run"))
    top.add("cancel ID", "stop a run, whichever process has it; its draft stays")
    _add_review(top.group("review", "decide what is held or waiting"))
    _add_ledger(top.group("ledger", "find, read, export and delete past runs"))
    _add_schedule(top.group("schedule", "tasks that run on their own"))
    worker = top.add("worker", "run due and queued work, with no screen", "schedule.worker")
    worker.add_argument("--once", action="store_true", help="do what is due, then exit")
    worker.add_argument(
        "--print-service", choices=["systemd", "launchd"], help="print a file that keeps it running"
    )
    lab = top.group("lab", "measure which decisions a judge can be given")
    lab_grammar.add_commands(lab)
    trial_grammar.add_commands(lab)
    learn_grammar.add_commands(top.group("learn", "what the agent learns from, and its benchmark"))
    rules = top.group("permissions", "standing answers to permission requests")
    rules.add("list", "show the rules", "permissions.listing")
    rules.add("revoke RULE", "remove a rule", type=int)
    add_settings(top.add("doctor", "check the model, judge, sandbox and ledger", "doctor.doctor"))
    download = top.add("download", "fetch a model for llama.cpp", "setup.download", json=False)
    download.add_argument("spec", nargs="?", metavar="REPO/FILE", help="default: a chat model")
    download.add_argument("--yes", action="store_true", help="do not ask after showing the size")
    top.add("demo", "tour the workbench with a scripted model and judge", "screen.demo", json=False)
    return parser


def _add_review(review: Group) -> None:
    review.add("list", "show what is held or waiting", "review.listing")
    review.add("show ID", "show a run with its claims, verdicts, diff and evidence")
    approve = review.add("approve ID", "deliver a held run and apply its changes")
    approve.add_argument("--digest", metavar="HASH", help="only if the run still has this digest")
    approve.add_argument("--text", help="deliver this text in place of the agent's")
    approve.add_argument(
        "--leave-out", action="append", default=[], metavar="PATH", help="do not apply this change"
    )
    reject = review.add("reject ID", "close a run and discard its draft")
    reject.add_argument("--reason", default="")
    for flag, mark in {"--wrong": "wrong", "--unwanted": "right"}.items():
        meaning = f"the answer was {'wrong' if mark == 'wrong' else 'right, but not wanted'}"
        reject.add_argument(flag, dest="mark", action="store_const", const=mark, help=meaning)
    revise = add_settings(review.add("revise ID", "send a held run back to the agent"))
    revise.add_argument("--note", required=True)
    review.add("undo ID", "put back the files that a delivered run changed")
    review.add("take ID PATH", "add an ignored path that a command wrote to a held run's changes")
    judge = review.add("judge ID", "ask for another verdict on a held answer")
    judge.add_argument("--with", dest="engine", choices=["llm", "jev"], help="default: the same")
    review.add("redo ID", "reject a run and do its task again on the current files", "tasks.redo")
    marking = review.add("mark ID", "record whether a decided answer was right")
    marking.add_argument("mark", choices=["right", "wrong"])
    marking.add_argument("--note", default="")
    allow = review.add("allow ID", "grant what a waiting run asks, and continue it")
    allow.add_argument("--always", action="store_true", help="in this workspace, from now on")
    deny = review.add("deny ID", "refuse what a waiting run asks, and continue it")
    deny.add_argument("--never", action="store_true", help="in this workspace, from now on")
    deny.add_argument("--reason", default="")


def _add_ledger(ledger: Group) -> None:
    for listing in (
        ledger.add("list", "show the latest runs", "ledger.search"),
        ledger.add("search QUERY", "find words in requests, answers and observations", nargs="*"),
    ):
        _add_filters(listing).add_argument("--limit", type=int, default=50, help="default: 50")
    show = ledger.add("show ID", "show a run and its timeline")
    show.add_argument("--full", action="store_true", help="with each event whole")
    export = _add_filters(ledger.add("export", "write runs to standard output", json=False))
    export.add_argument("--format", choices=["jsonl", "json", "csv", "md"], help="default: jsonl")
    export.add_argument(
        "--json", dest="format", action="store_const", const="json", help="as --format json"
    )
    export.add_argument("--output", "-o", metavar="FILE", help="write to a file")
    ledger.add("rerun ID", "do a run's task again", "tasks.rerun")
    ledger.add("delete ID", "remove runs, with their drafts and undo", nargs="+")
    prune = ledger.add("prune", "remove old runs that are delivered, rejected or undone")
    prune.add_argument("--older-than", required=True, metavar="AGE", help="such as 90d")


def _add_schedule(schedule: Group) -> None:
    add = add_settings(schedule.add("add TASK", "run a task later or repeatedly"))
    when = add.add_mutually_exclusive_group(required=True)
    when.add_argument("--cron", metavar="EXPR", help="such as '0 8 * * mon-fri'")
    when.add_argument("--every", metavar="INTERVAL", help="such as 30s, 15m, 6h or 1d")
    when.add_argument("--at", metavar="TIME", help="such as 08:00 or '2030-01-31 08:00'")
    add_workspace(add)
    add.add_argument("--timezone", metavar="ZONE", help="default: this machine's")
    add.add_argument("--daily-cost", type=float, metavar="DOLLARS", help="default: 5")
    add.add_argument("--append-to", metavar="FILE", help="add each delivered answer to this file")
    add.add_argument("--command", help="give each delivered answer to this, on standard input")
    add.add_argument("--notify", metavar="COMMAND", help="tell this when a run needs you")
    schedule.add("list", "show each schedule's next and last run", "schedule.listing")
    schedule.add("pause ID", "stop a schedule until it is resumed", type=int)
    schedule.add("resume ID", "start a paused schedule again", type=int)
    schedule.add("run ID", "run a schedule once, now", type=int)
    schedule.add("remove ID", "remove a schedule; its runs stay", type=int)
    schedule.add("deliver RUN", "repeat a run's failed delivery")


def _add_filters(parser: Parser) -> Parser:
    parser.set_defaults(query=[])
    for name, meaning in {
        "status": "such as held, or held,failed",
        "verdict": "such as contradicted",
        "judge": "part of the judge's name",
        "workspace": "a folder",
        "since": "a date (YYYY-MM-DD) or an age (7d)",
        "until": "a date or an age",
    }.items():
        parser.add_argument(f"--{name}", dest=f"only_{name}", metavar=name.upper(), help=meaning)
    return parser


def dispatch(argv: Sequence[str]) -> int:
    _prepare_output()
    parser = build_parser()
    arguments, unknown = parser.parse_known_args(argv)
    if arguments.handler == "ledger.search":  # any text is a query, even one like a flag
        arguments.query = [*arguments.query, *(word for word in unknown if word[:2] != "--")]
        unknown = [word for word in unknown if word[:2] == "--"]
    if unknown:
        parser.error(printable(f"unrecognized arguments: {' '.join(unknown)}"))
    module, _, function = arguments.handler.partition(".")
    if module not in ("screen", "setup"):
        preload()
    try:
        code: int = getattr(import_module(f"geode_tui.cli.{module}"), function)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        _drop_unwritable_output()
        return 141  # as if by SIGPIPE; 0 would say that a held answer had been delivered
    except (GeodeError, OSError) as error:
        from engine.base.files import error_message

        _drop_unwritable_output()
        sys.stderr.write(printable(f"geode-tui: {error_message(error)}\n"))
        return getattr(error, "exit_code", 1)
    except KeyboardInterrupt:
        return 130
    return code


def _prepare_output() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the caller, as with >&-
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    if isinstance(out := sys.stdout, TextIOWrapper):
        if isinstance(out.buffer, FileIO) and out is sys.__stdout__:
            # With PYTHONUNBUFFERED, what does not fit on the disk is dropped without an error.
            buffered = BufferedWriter(FileIO(out.fileno(), "w", closefd=False))
            sys.stdout = out = TextIOWrapper(buffered, out.encoding, line_buffering=True)
        out.reconfigure(errors="backslashreplace")


def _drop_unwritable_output() -> None:
    """Python would otherwise try again on the way out, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
