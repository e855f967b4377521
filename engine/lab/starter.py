"""Generates a panel about a depot's stock, in which every label follows from how it was made."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

USUAL_CLUSTERS = 20

_GOODS = ("hinges", "valves", "gaskets", "brackets", "fuses", "pulleys", "rivets", "bearings")
_TOWNS = ("Leeds", "Porto", "Ghent", "Turku", "Graz", "Lyon", "Cork", "Brno")
_SUPPLIERS = ("Arden", "Belmont", "Corvus", "Dunmore", "Elstree", "Fenwick")
_INTENTS = {
    "count": "Say how many are in stock.",
    "reorder": "Buy more from the supplier.",
    "move": "Send stock to another depot.",
    "write_off": "Record stock as lost or damaged.",
}
_REQUESTS = {
    "count": "Never mind the {other}; how many {goods} are left?",
    "reorder": "We have plenty of {other}, but get another crate of {goods} in.",
    "move": "Leave the {other} here and truck the {goods} over to {town}.",
    "write_off": "The {other} survived the flood; take the ruined {goods} off the books.",
}

ItemFields = dict[str, Any]


@dataclass(frozen=True)
class _Depot:
    town: str
    goods: list[str]
    stock: list[int]
    supplier: str

    def looked_up(self, *, with_supplier: bool) -> ItemFields:
        """The request, and a lookup that shows the supplier or lacks it."""
        found: ItemFields = {"stock": dict(zip(self.goods, self.stock, strict=True))}
        if with_supplier:
            found["suppliers"] = {self.goods[0]: self.supplier}
        return {
            "request": f"How many {self.goods[0]} are in {self.town}, and who supplies them?",
            "observations": [
                {"tool": "look_up_depot", "input": self.town, "output": json.dumps(found)}
            ],
        }

    def count(self, *, wrong: bool = False) -> str:
        # The wrong figure is another row's, so finding it in the evidence is not enough.
        figure = self.stock[1] if wrong else self.stock[0]
        return f"{self.town} has {figure} {self.goods[0]}."

    def answer(self, *, wrong: bool = False) -> str:
        return f"{self.count(wrong=wrong)} {self.supplier} supplies them."


def starter_panel(clusters: int = USUAL_CLUSTERS, seed: int = 0) -> list[ItemFields]:
    """Ten items for each depot: four verdicts, four pairs of flags, an intent and a pool."""
    generator = random.Random(seed)
    items = []
    for number in range(1, clusters + 1):
        goods, stock = generator.sample(_GOODS, 3), generator.sample(range(11, 990), 3)
        depot = _Depot(generator.choice(_TOWNS), goods, stock, generator.choice(_SUPPLIERS))
        cluster = f"depot-{number:03}"
        made = [*_claims(depot), _intent(depot, generator), _pool(depot, generator)]
        items += [
            {"id": f"{cluster}-{place}", "cluster": cluster, "source": "starter", **item}
            for place, item in enumerate(made)
        ]
    return items


def starter_text(clusters: int = USUAL_CLUSTERS, seed: int = 0) -> str:
    return "".join(f"{json.dumps(item)}\n" for item in starter_panel(clusters, seed))


def _claims(depot: _Depot) -> Iterator[ItemFields]:
    for wrong, unshown in product((False, True), repeat=2):
        state = depot.looked_up(with_supplier=not unshown)
        state["candidate"] = depot.answer(wrong=wrong)
        if wrong:
            label = "contradicted"
        elif unshown:
            label = "insufficient_evidence"
        else:
            label = "supported"
        yield {"kind": "verdict", **state, "label": label}
        yield {"kind": "flags", **state, "contradiction": wrong, "missing_evidence": unshown}


def _intent(depot: _Depot, generator: random.Random) -> ItemFields:
    intent, (goods, other) = generator.choice(list(_INTENTS)), generator.sample(depot.goods, 2)
    return {
        "kind": "intent",
        "request": _REQUESTS[intent].format(goods=goods, other=other, town=depot.town),
        "intents": _INTENTS,
        "intent": intent,
        "targets": depot.goods,
        "target": goods,
    }


def _pool(depot: _Depot, generator: random.Random) -> ItemFields:
    best = depot.answer()
    pool = [best, depot.count(), f"{best} More arrive on Friday.", depot.answer(wrong=True)]
    generator.shuffle(pool)
    state = depot.looked_up(with_supplier=True)
    return {"kind": "best", **state, "candidates": pool, "label": pool.index(best) + 1}
