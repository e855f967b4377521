"""`geode-tui lab bundle` and `lab reproduce`. Neither opens the ledger or calls a model."""

from argparse import Namespace
from pathlib import Path

from engine.base.home import Home
from engine.base.redaction import Redactor
from engine.base.text import count
from engine.config.settings import Settings
from engine.lab import bundles
from engine.runtime.services import Services
from geode_tui.cli.console import remark, say, say_json, say_rows, width
from geode_tui.cli.lab import chosen_method
from geode_tui.cli.trial_view import trial_rows
from geode_tui.views.lab import report_rows
from geode_tui.views.rows import BLANK, row


def bundle(arguments: Namespace) -> int:
    home, folder = Home.default(), Path(arguments.output)
    redact = Redactor(Services(home).secrets(Settings.load(home)))
    made = bundles.write_bundle(
        [Path(name) for name in arguments.file], folder, redact, chosen_method(arguments)
    )
    if arguments.json:
        say_json(_as_json(made))
    else:
        say(made.digest)
    remark(f"Wrote {count(len(made.reports), 'report')} to {folder}. Publish the digest with it.")
    if any(part.kind == "trial" for part, _ in made.reports):
        remark("A trial holds its tasks' requests and files. Only secrets were taken out.")
    return 0


def reproduce(arguments: Namespace) -> int:
    checked = bundles.reproduce(Path(arguments.dir), arguments.digest)
    if arguments.json:
        say_json(_as_json(checked))
        return 0
    for part, figures in checked.reports:
        draw = trial_rows if part.kind == "trial" else report_rows
        title = row((part.records, "strong"), (f"  from {part.source_name}", "dim"))
        say_rows([title, *draw(figures, width()), BLANK])
    say(f"Every byte and every figure matches. Digest: {checked.digest}")
    return 0


def _as_json(bundle: bundles.Bundle) -> dict[str, object]:
    parts = [part.model_dump() | {"report": figures} for part, figures in bundle.reports]
    return {"digest": bundle.digest, "parts": parts}
