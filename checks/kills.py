"""Kills the command line at random moments, and checks what the next command finds.

Each story runs a task with file tools and a shell command, has it judged, approves it and undoes
it, with a SIGKILL aimed at every phase. The task moves a folder and swaps two files, and both the
approval and the undo must merge an edit made by hand. After each kill, the files must be all old or
all new, and the run's status must say which. Every other story also commits, on a new branch, so
the branches and the index must agree too. The seed fixes each delay's share of its phase; where
that lands also depends on the machine.

    python -m checks.kills [KILLS] [SEED]
"""

import json
import multiprocessing
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from geode_tui.cli.commands import dispatch
from tests.rig import put, snapshot, weights
from tests.server import ScriptedServer, call

PHASES = ("running", "judging", "approving", "undoing")
LIST = "first\nsecond\nthird\nfourth\n"
OLD = {f"part{n}.txt": "old\n" for n in range(12)} | {
    "gone/deep/a.txt": "a",
    "notes.txt": "old",
    "left": "left",
    "right": "right",
    "api/.git/HEAD": "head",
    "api/dropped": "dropped",
    "api/list": LIST,
}
NEW = {f"part{n}.txt": "new\n" for n in range(12)} | {
    "made/b.txt": "b\n",
    "notes.txt": "new",
    "left": "right",
    "right": "left",
    "made/server/.git/HEAD": "head",
    "made/server/list": LIST.replace("first", "agent"),
}
COMMAND = (
    "for f in part*.txt; do echo new > $f; sleep 0.002; done; mkdir -p made; echo b > made/b.txt"
)
STEPS = [
    call("write_file", path="notes.txt", content="new"),
    call("run_shell", command=COMMAND),
    call("delete_file", path="gone"),
    call("move_file", source="api", destination="made/server"),
    call("delete_file", path="made/server/dropped"),
    call("edit_file", path="made/server/list", old="first", new="agent"),
    call("move_file", source="left", destination="spare"),
    call("move_file", source="right", destination="left"),
    call("move_file", source="spare", destination="right"),
]

COMMIT = call("git_commit", message="Renew the parts", branch="renewed")

# Imports take most of a command's life, and a kill there proves nothing. So commands are forked
# from a process that has done them.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    [
        *("geode_tui.cli.review", "engine.tools.builtin", "engine.workspace.command"),
        *("engine.adapters.connections", "engine.adapters.chat", "httpcore", "tests.rig"),
    ]
)


def command_line(arguments, folder, url, ready):
    for name in [name for name in os.environ if name.startswith("GEODE_TUI_")]:
        del os.environ[name]
    settings = {"MODEL": "compatible:scripted", "BASE_URL": f"{url}/v1", "REFLECTION": "off"}
    for name, value in (settings | {"HOME": str(folder / "home")}).items():
        os.environ[f"GEODE_TUI_{name}"] = value
    os.chdir(folder / "workspace")
    with open(folder / "out", "w") as sys.stdout, open(folder / "err", "w") as sys.stderr:
        ready.send(None)
        code = dispatch(arguments)
    os._exit(code)


class Killer:
    def __init__(self, server, seed):
        self.server, self.random = server, random.Random(seed)
        self.kills, self.half_written, self.in_a_command = Counter(), 0, 0
        self.commits, self.half_committed = False, 0
        self._lengths_by_kind = {False: {}, True: {}}
        """How long each phase lasted when it was last left alone, with a commit and without."""
        self.began = {"running": threading.Event(), "judging": threading.Event()}
        server.chat(then=self._agent)
        server.judge(then=self._judge)

    def story(self, folder, review, aims):
        self.folder, self.aims, self.commits = folder, set(aims), not self.commits
        self.lengths = self._lengths_by_kind[self.commits]
        for name, files in (("workspace", OLD), ("expected", NEW)):
            # One commit cannot hold the changes to two repositories.
            inner = "meta" if self.commits else ".git"
            put(folder / name, {path.replace(".git", inner): text for path, text in files.items()})
        if self.commits:
            self._start_repository()
        self.old, self.new = self._files(), snapshot(folder / "expected")
        run = self._attempt("running", "run", "Renew the parts.", "--review", review)
        while run["status"] == "interrupted":
            run = self._attempt("judging", "resume", run["id"])
        if run["status"] == "held":
            self._edit_by_hand("api/list", "fourth")
        while run["status"] == "held":
            run = self._attempt("approving", "review", "approve", run["id"])
        self._edit_by_hand("made/server/list", "third")
        while run["status"] == "delivered":
            run = self._attempt("undoing", "review", "undo", run["id"])
        assert run["status"] == "undone", run
        self.server.requests.clear()

    def _start_repository(self):
        """It has staged work of the user's, which must stay staged and uncommitted."""
        identity = ("config user.name Ada", "config user.email ada@example.com")
        for words in ("init -b main", *identity, "add .", "commit -m First"):
            self._git(words)
        for name in ("workspace", "expected"):
            put(self.folder / name, {"staged": "the user's"})
        self._git("add staged")

    def _git(self, words):
        folder = self.folder / "workspace"
        return subprocess.check_output(["git", *words.split()], cwd=folder, text=True).strip()

    def _files(self):
        files = snapshot(self.folder / "workspace")
        return {path: entry for path, entry in files.items() if path.split("/")[0] != ".git"}

    def _check_repository(self, is_delivered):
        branches = self._git("branch --format=%(HEAD)%(refname:short):%(subject)").split("\n")
        new = ["main:First", "*renewed:Renew the parts"]
        assert branches == (new if is_delivered else ["*main:First"]), branches
        assert self._git("diff --cached --name-only") == "staged"
        unstaged = self._git("ls-files --modified --others").split()
        assert set(unstaged) <= {"api/list", "made/server/list"}, unstaged
        assert not list(self.folder.glob("workspace/.git/**/*.lock"))

    def _edit_by_hand(self, path, word):
        """Change a line of the file that the run moves and edits. It must survive either way."""
        file = self.folder / "workspace" / path
        file.write_text(file.read_text().replace(word, "user"))
        for files, name in ((self.old, "api/list"), (self.new, "made/server/list")):
            mode, data = files[name]
            files[name] = mode, data.replace(word.encode(), b"user")

    def _attempt(self, phase, *arguments):
        """One command, killed if this story still aims at its phase. Returns the run after it."""
        for event in self.began.values():
            event.clear()
        process = self._start(*arguments)
        while phase in self.began and process.is_alive() and not self.began[phase].wait(0.05):
            pass
        started, aimed = time.perf_counter(), phase in self.aims and phase in self.lengths
        self.aims.discard(phase)
        if phase == "running" and not aimed:
            self.began["judging"].wait(60)
            self.lengths[phase], started = time.perf_counter() - started, time.perf_counter()
            phase = "judging"
        process.join(self.random.random() * self.lengths[phase] if aimed else 120)
        process.kill()
        process.join()
        if process.exitcode == -9 and aimed:
            self.kills["judging" if self.began["judging"].is_set() else phase] += 1
            self.half_written += self._files() not in (self.old, self.new)
            if self.commits and self._git("branch --list renewed"):
                self.half_committed += self._files() != self.new
            self.in_a_command += any(self.folder.glob("home/drafts/*/stage/running"))
        else:
            assert process.exitcode in (0, 3), (self.folder / "err").read_text()
            if not aimed:
                self.lengths[phase] = time.perf_counter() - started
        return self._checked_run()

    def _checked_run(self):
        (listing := self._start("ledger", "list", "--json")).join()
        assert listing.exitcode == 0, (self.folder / "err").read_text()
        [run] = json.loads((self.folder / "out").read_text())
        files = self._files()
        if self.commits:
            self._check_repository(run["status"] == "delivered")
        assert files == (self.new if run["status"] == "delivered" else self.old), (run, files)
        assert bool(run["text"]) == (run["status"] in ("delivered", "undone")), run
        with closing(sqlite3.connect(self.folder / "home/ledger.db")) as ledger:
            assert ledger.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert not ledger.execute("SELECT * FROM transfers").fetchall()
        return run

    def _start(self, *arguments):
        heard, ready = FORKS.Pipe(duplex=False)
        given = (arguments, self.folder, self.server.url, ready)
        (process := FORKS.Process(target=command_line, args=given)).start()
        ready.close()
        heard.recv()
        return process

    def _agent(self, request):
        """Takes each step in turn, and again if a kill left its outcome unknown."""
        self.began["running"].set()
        results = [m["content"] for m in request.json["messages"] if m["role"] == "tool"]
        return [*STEPS, *[COMMIT] * self.commits, "Renewed."][
            sum("unknown" not in text.lower() for text in results)
        ]

    def _judge(self, request):
        self.began["judging"].set()
        return weights("supported")


def kill_often(each, seed=0):
    """Tell stories until every phase has had so many kills."""
    with ScriptedServer() as server:
        killer = Killer(server, seed)
        while aims := [phase for phase in PHASES if killer.kills[phase] < each]:
            # Under `failures` a passed answer is delivered by the process that judged it.
            review = killer.random.choice(["changes", "changes", "failures"])
            with tempfile.TemporaryDirectory(prefix="geode-kills-") as folder:
                killer.story(
                    Path(folder).resolve(), review, aims + ["running"] * ("judging" in aims)
                )
    return killer


def main(kills=500, seed=0):
    killer = kill_often(-(-kills // len(PHASES)), seed)
    print(
        f"{killer.kills.total()} kills, each followed by a consistent state: {dict(killer.kills)}"
    )
    print(f"{killer.in_a_command} came during a shell command.")
    print(f"{killer.half_written} left the folder half written until the next command.")
    print(f"{killer.half_committed} left a commit without its files until the next command.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
