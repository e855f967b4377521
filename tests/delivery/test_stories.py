"""Random work, edits, choices, approvals and undos lose nothing, and do what they say.

`GEODE_TEST_STORIES=500 pytest tests/delivery/test_stories.py` tells that many of each kind.
"""

import json
import os
import random
import re
import shutil
import subprocess
from itertools import count

import pytest

from engine import tool
from engine.base.errors import Conflict
from engine.records import events
from engine.scripted import call
from engine.tools.builtin import BUILTIN_TOOLS
from tests.rig import put, snapshot
from tests.shell.support import MODES, require_mode

FIRST = int(os.environ.get("GEODE_TEST_FIRST_STORY", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("GEODE_TEST_STORIES", 3)))
FILES = ["a/x", "a/y", "a/s/x", "a/k.log", "a/out/z", "b/x", "b/s/y", "x", "y", "out/z"]
PATHS = [*FILES, *["a", "b", "c", "a/s", "b/s", "c/s"] * 2, "c/x", "z", "out", "out/x"]
COMMANDS = [
    "test -e {q} || mv {p} {q}",
    "test -e {q} || mv {p} {q}",
    "test -f {p} && test -f {q} && mv {p} {q}",
    "test -e {p} -a -e {q} && mv {p} t{n} && mv {q} {p} && mv t{n} {q}",
    "test -e {q} || cp -r {p} {q}",
    "test -f {p} && sed -i -e '2s/.*/top{n}/' -e '$s/.*/end{n}/' {p}",
    "test -f {p} && echo more{n} >> {p}",
    "echo new{n} > {p}",
    "rm -rf {p}",
    "mkdir -p {p}",
    "test -f {p} && chmod +x {p}",
    "test -e {p} || ln -s nowhere{n} {p}",
]


@pytest.fixture(params=["overlay", "copy"])
def story(request, rig, workspace, tmp_path, seed):
    require_mode(request.param)
    return Story(random.Random(seed), rig, MODES[request.param], workspace, tmp_path / "plain")


class Story:
    """A workspace, an agent that does random things in it, and a user who may too."""

    def __init__(self, choose, rig, sandbox, workspace, plain):
        self.choose, self.workspace, self.numbers = choose, workspace, count()
        texts = {name: "".join(f"{name} line {n}\n" for n in range(20)) for name in FILES}
        put(workspace, texts | {".gitignore": "out/\n*.log\n", "a/empty": "", "b/empty": ""})
        self.plain = shutil.copytree(workspace, plain)
        self.written = set()
        """Each line that the user has written."""

        @tool
        def meanwhile() -> str:
            self.user_edits()
            return "ok"

        tools = [*BUILTIN_TOOLS, meanwhile]
        self.agent = rig(tools=tools, sandbox=sandbox, review="always", max_repeats=99)
        self.reviews = self.agent.reviews

    async def work(self, run=None, *, user=False):
        """Start a run, or send one back."""
        calls = [self._call(user) for _ in range(self.choose.randint(2, 6))]
        self.agent.model.steps = [calls, "Done."]
        start = len(self.observed(run)) if run else 0
        if run:
            run = await self.agent.work(self.agent.engine.revise(run.id, "Again."))
        else:
            run = await self.agent.run()
        assert run.status == "held", run.cause
        results = [seen for seen in self.observed(run)[start:] if seen.tool != "review"]
        for made, seen in zip(calls, results, strict=True):
            print(made.name, made.arguments, "->", seen.output[:200])
            assert not re.match(r"\w+(Error|Iteration)\b", seen.output), seen.output
            if not user and (made.name == "run_shell" or not seen.failed):
                self._do_directly(made)
        return run

    def observed(self, run):
        return [event.observation for event in self.agent.events(run, events.Observed)]

    def user_edits(self):
        """Add a line to a file, or make a new file."""
        files = sorted(path for path in self.workspace.rglob("*") if path.is_file())
        file = self.choose.choice([path for path in files if not path.is_symlink()])
        line = f"user{next(self.numbers)}\n"
        if self.choose.random() < 0.25 or file.name == ".gitignore":
            file = file.with_name(self.choose.choice(["z", "c", line.strip()]))
        if file.is_dir() or file.is_symlink():
            return
        lines = file.read_text().splitlines(keepends=True) if file.exists() else []
        lines.insert(self.choose.randint(0, len(lines)), line)
        file.write_text("".join(lines))
        self.written.add(line)
        print("user:", line.strip(), "in", file.relative_to(self.workspace))

    def reviewer_chooses(self, run):
        for file in self.reviews.look(run.id).files:
            if self.choose.random() < 0.25:
                hunk = self.choose.choice([None, *(hunk.id for hunk in file.hunks)])
                print("leave out", file.path, hunk)
                self.reviews.leave_out(run.id, file.path, hunk)

    def lines(self):
        texts = (data for _, data in snapshot(self.workspace).values() if isinstance(data, bytes))
        return {line for data in texts for line in data.decode().splitlines(keepends=True)}

    def _call(self, user):
        choose = self.choose
        n, p, q = next(self.numbers), choose.choice(PATHS), choose.choice(PATHS)
        calls = [
            call("run_shell", command=self._command()),
            call("run_shell", command=self._command()),
            call("run_shell", command=self._command()),
            call("move_file", source=p, destination=q),
            call("move_file", source=p, destination=choose.choice(["c", "z", f"d/{n}"])),
            call("write_file", path=p, content=f"written{n}\n"),
            call("edit_file", path=choose.choice(FILES), old="line 10\n", new=f"edited{n}\n"),
            call("delete_file", path=p),
        ]
        return choose.choice(calls + [call("meanwhile"), call("read_file", path=p)] * 2 * user)

    def _command(self):
        steps = []
        for step in self.choose.choices(COMMANDS, k=self.choose.randint(1, 3)):
            p, q = self.choose.sample(sorted(set(PATHS)), 2)
            if self.choose.random() < 0.4:
                p, q = self.choose.sample(["a", "b", "c", "a/s", "x", "y"], 2)
            if not (q.startswith(f"{p}/") or p.startswith(f"{q}/")):
                steps.append(step.format(n=next(self.numbers), p=p, q=q))
        return "; ".join(["exec 2> /dev/null", *steps, "find . | sort | cksum"])

    def _do_directly(self, made):
        command = {
            "run_shell": "{command}",
            "move_file": "d=$(realpath -m $(dirname {destination})); mkdir -p $d; "
            "mv {source} $d/$(basename {destination})",
            "write_file": "p=$(realpath -m {path}); mkdir -p ${{p%/*}}; printf '{content}' > $p",
            "edit_file": "sed -i --follow-symlinks 's/line 10$/{line}/' {path}",
            "delete_file": "rm -r {path}",
        }[made.name]
        arguments = json.loads(made.arguments)
        command = command.format(**arguments, line=arguments.get("new", "").strip())
        subprocess.run(["bash", "-c", command], cwd=self.plain, capture_output=True)


def removed_lines(review):
    """The lines of the workspace that a review shows as going."""
    lines, blobs = set(), review.proposal.draft.blobs
    for file in review.files:
        if file.is_left_out:
            continue
        for hunk in file.hunks:
            if hunk.id not in file.left_out_hunks:
                lines |= {f"{line.text}\n" for line in file.lines(hunk) if line.sign == "-"}
        for gone in filter(None, [file.item.replaced, *file.item.contents]):
            if gone.before and gone.before.kind == "file":
                lines |= set(blobs.path(gone.before.content).read_text().splitlines(True))
    return lines


@pytest.mark.parametrize("seed", SEEDS)
async def test_approval_gives_what_the_same_steps_give_when_run_directly(story):
    original = snapshot(story.workspace)
    run = await story.work()
    run = await story.work(run)
    assert snapshot(story.workspace) == original
    if run.byproducts:
        assert "discarded_work" in [caution.kind for caution in run.cautions]
    for name in run.byproducts:
        run = story.reviews.take(run.id, name)
    story.reviews.approve(run.id, shown=run.digest)
    assert snapshot(story.workspace) == snapshot(story.plain)
    story.reviews.undo(run.id)
    assert snapshot(story.workspace) == original


@pytest.mark.parametrize("seed", SEEDS)
async def test_whatever_is_left_out_only_the_lines_shown_as_removed_go(story):
    original, lines = snapshot(story.workspace), story.lines()
    run = await story.work()
    story.reviewer_chooses(run)
    if story.choose.random() < 0.4:
        story.reviewer_chooses(run := await story.work(run))
    review = story.reviews.look(run.id)
    removed = removed_lines(review)
    story.reviews.approve(run.id, shown=review.digest)
    assert lines - story.lines() <= removed
    story.reviews.undo(run.id)
    assert snapshot(story.workspace) == original


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_line_that_the_user_wrote_is_lost(story):
    run = await story.work(user=True)
    while True:
        earlier = set(story.written)
        for _ in range(story.choose.randint(0, 3)):
            story.user_edits()
        story.reviewer_chooses(run)
        review, before = story.reviews.look(run.id), snapshot(story.workspace)
        if not review.conflicts:
            break
        with pytest.raises(Conflict):
            story.reviews.approve(run.id)
        assert snapshot(story.workspace) == before
        run = await story.work(run, user=True)
    # The agent may delete a line that was there when it worked. That is shown, and can be undone.
    deliberate = removed_lines(review) & earlier
    shown = [f.content() for f in review.files if f.hunks and f.action != "deleted"
             and not f.is_left_out and f.item.main.after.kind == "file"]  # fmt: skip
    story.reviews.approve(run.id, shown=review.digest)
    assert story.written - story.lines() <= deliberate
    assert set(shown) <= {data for _, data in snapshot(story.workspace).values()}
    for _ in range(story.choose.randint(0, 2)):
        story.user_edits()
    before = snapshot(story.workspace)
    try:
        story.reviews.undo(run.id)
    except Conflict:
        assert snapshot(story.workspace) == before
    else:
        assert story.written <= story.lines()
