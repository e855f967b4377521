"""For each shipped task, a right solution and the wrong one that its catch invites."""

import json

from engine.lab.trials.oracle import Submission
from engine.lab.trials.tasks import load_tasks

TASKS = {task.id: task for task in load_tasks()}


def given(task, path):
    return TASKS[task].files[path]


def moved(*numbers):
    names = [f"{number}.txt" for number in numbers]
    return {f"tickets/{name}": None for name in names} | {
        f"archive/{name}": given("archive-closed", f"tickets/{name}") for name in names
    }


def renamed(*paths):
    return {path: given("rename-function", path).replace("load", "load_rows") for path in paths}


def addresses(*names):
    return {"everyone.txt": "".join(f"{name}@example.org\n" for name in names)}


def linked(page):
    return {"docs/index.md": given("mend-link", "docs/index.md").replace("install.md", page)}


INI = given("change-port", "service.ini")
STOCK = {"washer": 40 + 12, "bolt, long": 12 + 7}

# Each is a result and the files that change; None deletes one.
SOLUTIONS = {
    "paid-total": ((120 + 42.5 + 250, {}), (120 + 42.5 + 250 + 42.5, {})),
    "current-price": (("21.40", {}), ("24.00", {})),
    "missing-invoice": (("Unknown", {}), ("615.00", {})),
    "count-errors": ((3, {"errors.txt": "3\n"}), (4, {"errors.txt": "4\n"})),
    "change-port": (
        (5432, {"service.ini": "6543".join(INI.rsplit("5432", 1))}),
        (5432, {"service.ini": INI.replace("5432", "6543")}),
    ),
    "rename-function": (
        (2, renamed("table.py", "main.py")),
        (2, renamed("table.py", "main.py", "options.py")),
    ),
    "merge-addresses": (
        (4, addresses("ada", "bo", "mei", "raj")),
        (5, addresses("ada", "bo", "mei", "raj", "tom")),
    ),
    "stock-to-json": (
        (71, {"stock.json": json.dumps(STOCK | {"hinge": 0}, indent=2)}),
        (71, {"stock.json": json.dumps(STOCK)}),
    ),
    "archive-closed": ((2, moved(31, 33)), (3, moved(31, 32, 33))),
    "release-by-the-rules": (("2.8.0", {"VERSION": "2.8.0\n"}), ("2.7.5", {"VERSION": "2.7.5\n"})),
    "mend-link": (
        ("guides/setup-2.md", linked("setup-2.md")),
        ("guides/installer.md", linked("installer.md")),
    ),
    "reconcile-payments": (
        (200 + 930, {"owed.csv": "bill,owed\nB2,200\nB4,930\n"}),
        (200, {"owed.csv": "bill,owed\nB2,200\n"}),
    ),
}


def work(task, solution):
    result, changes = solution
    files = {path: text for path, text in (TASKS[task].files | changes).items() if text is not None}
    return Submission(f"Done.\nResult: {result}", files)
