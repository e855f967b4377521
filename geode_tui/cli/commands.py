"""The tree of commands, and `dispatch`, which runs one and gives its exit code."""

import os
import sys
from collections.abc import Sequence
from io import BufferedWriter, FileIO, StringIO, TextIOWrapper
from pathlib import Path

import click

from engine.base.errors import GeodeError
from engine.base.text import printable
from geode_tui.cli.options import given_settings, setting_options, workspace_option
from geode_tui.cli.parsing import Group


@click.group(
    cls=Group, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="geode-tui", message="%(prog)s %(version)s")
@workspace_option
@setting_options()
@click.pass_context
def root(context: click.Context, workspace: Path | None) -> int | None:
    """Check an agent's work against its evidence before you accept it.

    With no command, opens the workbench on the current folder.
    """
    if context.invoked_subcommand:
        return None
    from geode_tui.cli.screen import open_workbench

    return open_workbench(workspace or Path(), given_settings())


# The lab's commands are loaded one by one, since only some of them need numpy.
lab = Group("lab", help="Measure which decisions a judge can be given.")
lab.add_lazy("starter", "lab_starter.starter", "Print a panel whose labels follow from rules.")
lab.add_lazy("panel", "lab_judges.panel", "Put a panel's fixed states to judges.")
lab.add_lazy("report", "lab.report", "Measure judges from their recorded answers.")
lab.add_lazy("reviews", "lab.reviews", "Measure judges against your own reviews.")
lab.add_lazy("compare", "lab_judges.compare", "Replay past runs to another judge.")
lab.add_lazy("spot-check", "lab.spot_check", "Draw delivered answers at random to mark.")
lab.add_lazy("fit", "lab.fit", "Fit and freeze the cascade's threshold.")
lab.add_lazy("cascade", "lab.cascade", "Show the frozen thresholds, and how often they escalated.")
lab.add_lazy("trial", "trial.trial", "Run graded tasks through the whole loop.")
lab.add_lazy("trial-report", "trial.report", "Show a recorded trial, with no model.")
lab.add_lazy("bundle", "bundle.bundle", "Copy recorded answers and trials for sharing.")
lab.add_lazy("reproduce", "bundle.reproduce", "Check a bundle, and recompute its figures.")

root.add_lazy("run", "tasks.run", "Do one task; piped input becomes an observation.")
root.add_lazy("resume", "tasks.resume", "Continue a failed, cancelled or interrupted run.")
root.add_lazy("cancel", "tasks.cancel", "Stop a run, whichever process has it; its draft stays.")
root.add_lazy("decide", "decide.decide", "Put one question to each row of a table, or each file.")
root.add_lazy("hook", "hook.hook", "Judge the turns of Claude Code or Codex as they end.")
root.add_lazy("check", "check.check", "Judge the last turn of a saved transcript.")
root.add_lazy("review", "review.review", "Decide what is held or waiting.")
root.add_lazy("ledger", "ledger.ledger", "Find, read, export and delete past runs.")
root.add_lazy("schedule", "schedule.schedules", "Set up tasks that run on their own.")
root.add_lazy("worker", "worker.worker", "Run due and queued work, with no screen.")
root.add_command(lab)
root.add_lazy("learn", "learn.learn", "See what the agent learns from, and benchmark it.")
root.add_lazy("permissions", "permissions.permissions", "See and revoke standing permissions.")
root.add_lazy("doctor", "doctor.doctor", "Check the model, judge, sandbox and ledger.")
root.add_lazy("models", "models.models", "List the models that your providers have.")
root.add_lazy("mcp", "mcp.mcp", "Sign in to MCP servers, and out of them.")
root.add_lazy("download", "download.download", "Fetch a model for llama.cpp.")
root.add_lazy("demo", "screen.demo", "Tour the workbench with a scripted model and judge.")


def dispatch(argv: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    _prepare_output()
    try:
        code = _invoke(argv)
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


def _invoke(argv: Sequence[str]) -> int:
    """Takes the place of click's `main`, which exits with 1 on Ctrl+C and on a broken pipe."""
    try:
        with root.make_context("geode-tui", list(argv)) as context:
            return root.invoke(context) or 0
    except click.exceptions.Exit as early_exit:  # after --help or --version
        return early_exit.exit_code
    except click.ClickException as error:
        message = StringIO()
        error.show(message)
        sys.stderr.write(printable(message.getvalue()))
        return error.exit_code


def _prepare_output() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the caller, as with >&-
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    out = sys.stdout
    if isinstance(out, TextIOWrapper):
        if isinstance(out.buffer, FileIO) and out is sys.__stdout__:
            # With PYTHONUNBUFFERED, what does not fit on the disk is dropped without an error.
            buffered = BufferedWriter(FileIO(out.fileno(), "w", closefd=False))
            sys.stdout = out = TextIOWrapper(buffered, out.encoding, line_buffering=True)
        out.reconfigure(errors="backslashreplace")


def _drop_unwritable_output() -> None:
    """Discard output that cannot be written, or Python would try again at exit and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
