"""`geode-tui lab bundle` and `lab reproduce`. Neither opens the ledger or calls a model."""

from pathlib import Path
from typing import Any

import click

from engine.base.home import Home
from engine.base.text import count
from engine.config.settings import Settings
from engine.lab import bundles
from engine.lab.report_options import ReportOptions
from engine.runtime.services import Services
from geode_tui.cli.console import remark, say, say_json, say_rows, width
from geode_tui.cli.lab import report_options
from geode_tui.cli.options import PATH, json_option
from geode_tui.cli.parsing import command
from geode_tui.views.lab import report_rows
from geode_tui.views.rows import BLANK, row
from geode_tui.views.trial import trial_rows


@command
@click.argument("files", nargs=-1, required=True, type=PATH, metavar="FILE...")
@click.option("--output", "-o", type=PATH, metavar="DIR", help="A new folder. Default: bundle.")
@report_options
@json_option
def bundle(files: tuple[Path, ...], output: Path | None, as_json: bool, **options: Any) -> None:
    home, folder = Home.default(), output or Path("bundle")
    redact = Services(home).redactor(Settings.load(home))
    made = bundles.write_bundle(list(files), folder, redact, ReportOptions(**options))
    if as_json:
        say_json(_bundle_json(made))
    else:
        say(made.digest)
    remark(f"Wrote {count(len(made.reports), 'report')} to {folder}. Publish the digest with it.")
    if any(part.kind == "trial" for part, _ in made.reports):
        remark("A trial holds its tasks' requests and files. Only secrets were taken out.")


@command
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--digest", metavar="HASH", help="The one that its maker published.")
@json_option
def reproduce(folder: Path, digest: str | None, as_json: bool) -> None:
    checked = bundles.reproduce(folder, digest)
    if as_json:
        say_json(_bundle_json(checked))
        return
    for part, figures in checked.reports:
        draw = trial_rows if part.kind == "trial" else report_rows
        title = row((part.records, "strong"), (f"  from {part.source_name}", "dim"))
        say_rows([title, *draw(figures, width()), BLANK])
    say(f"Every byte and every figure matches. Digest: {checked.digest}")


def _bundle_json(bundle: bundles.Bundle) -> dict[str, object]:
    parts = [part.model_dump() | {"report": figures} for part, figures in bundle.reports]
    return {"digest": bundle.digest, "parts": parts}
