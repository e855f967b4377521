"""What a person should do next in the lab, given how much they have measured."""

from collections.abc import Callable, Iterator

from engine.base.text import count
from engine.lab.report_options import FEWEST_ANSWERS
from geode_tui.views.lab_content import Block, Heading, Paragraph
from geode_tui.views.rows import Span


def next_steps(
    key_for: Callable[[str], str], *, reviewed: int, to_check: int, to_label: int, compared: bool
) -> Iterator[Block]:
    """The most useful step comes first, and stands out.

    Args:
        reviewed: Answers that the person has decided or marked.
        to_check: Delivered answers that are next in line for a spot check.
        to_label: Answers on which two judges disagree.
        compared: Whether the other judge has been asked about past answers.
    """
    steps: list[tuple[str, str]] = []
    if to_label:
        steps.append(("lab_label", f"Settle {count(to_label, 'answer')} on which judges disagree"))
    if to_check:
        steps.append(("lab_spot_check", "Check answers that went through without you, at random"))
    if (reviewed or to_check) and not compared:
        steps.append(("lab_compare", "See whether the other judge would do as well on your work"))
    if not (reviewed or to_check):
        steps.append(("show_loop", "Run some tasks. Each answer that you review tests its judge"))
    steps.append(("lab_panel", "Try both judges on ready-made examples; you see the cost first"))
    keys = [key_for(action) for action, _ in steps]
    lines: list[Span] = [
        (f"{key:<{max(map(len, keys))}}  {text}", "" if number else "strong accent")
        for number, (key, (_, text)) in enumerate(zip(keys, steps, strict=True))
    ]
    yield Heading("Can you trust your judge? What to do next")
    yield Paragraph("", lines)
    if reviewed < FEWEST_ANSWERS:
        progress = (
            f"You have reviewed {count(reviewed, 'answer')}. Rates and plots appear once a judge "
            f"has {FEWEST_ANSWERS} of one kind."
        )
        yield Paragraph("", [(progress, "dim")])
