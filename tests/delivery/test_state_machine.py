"""Whatever a person and an agent do, in whatever order, the promises about a run hold."""

import asyncio
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from engine import Home
from engine.base.errors import ModelError, Refused
from engine.records import events
from engine.records.runs import MOVES, Status
from engine.scripted import call
from tests.rig import Rig

outcomes = st.sampled_from(["supported", "supported", "contradicted", ModelError("No judge.")])
scripts = st.tuples(st.booleans(), st.booleans(), outcomes)


class OneRun(RuleBasedStateMachine):
    @initialize(review=st.sampled_from(["changes", "always", "failures"]), script=scripts)
    def start(self, review, script):
        self.folder, self.loop = tempfile.TemporaryDirectory(), asyncio.Runner()
        workspace = Path(self.folder.name).resolve() / "workspace"
        workspace.mkdir()
        self.file, self.hand_edit = workspace / "file", None
        self.rig = Rig(Home.at(workspace.with_name("home")), workspace, [], review=review)
        self.id = self.rig.engine.submit("A task.", workspace).id
        self.work(script)

    def work(self, script):
        writes, fails, outcome = script
        change = [call("write_file", path="file", content="agent")] if writes else []
        self.rig.model.steps = change + ([] if fails else ["answer"] * 3)
        self.rig.decisions.tables = [outcome]
        self.loop.run(self.rig.engine.work(self.id))

    def attempt(self, action, *arguments):
        before = self.rig.ledger.run(self.id)
        try:
            action(self.id, *arguments)
        except Refused:
            assert self.rig.ledger.run(self.id) == before
            return False
        return True

    @rule(name=st.sampled_from(["approve", "approve", "undo", "reject"]))
    def decide(self, name):
        self.attempt(getattr(self.rig.reviews, name))

    @rule(script=scripts)
    def carry_on(self, script):
        if self.attempt(self.rig.engine.revise, "Again.") or self.attempt(self.rig.engine.resume):
            self.work(script)

    @rule(outcome=outcomes)
    def judge_again(self, outcome):
        self.rig.decisions.tables = [outcome]
        self.attempt(lambda run_id: self.loop.run(self.rig.engine.judge_again(run_id)))

    @rule(status=st.sampled_from([Status.DELIVERED, Status.RUNNING, Status.WAITING]))
    def force(self, status):
        assert not self.attempt(self.rig.ledger.move, status)

    @rule()
    def edit_by_hand(self):
        if self.rig.ledger.run(self.id).changes:
            self.file.write_text(text := "mine")
            self.hand_edit = text

    @invariant()
    def text_and_files_follow_the_status(self):
        run = self.rig.ledger.run(self.id)
        assert (run.pending_text is not None) == (run.status is Status.HELD)
        assert bool(run.text) == (run.status in (Status.DELIVERED, Status.UNDONE))
        applied = "agent" if run.status is Status.DELIVERED and run.changes else None
        assert (self.file.read_text() if self.file.exists() else None) == (
            self.hand_edit or applied
        )

    @invariant()
    def only_a_person_delivers_what_was_held_or_failed(self):
        run = self.rig.ledger.run(self.id)
        if run.delivered_at and not run.approved_at:
            assert run.verdict.passed and not run.was_held and run.review != "always"

    @invariant()
    def the_timeline_is_an_unbroken_chain_of_allowed_moves(self):
        run, status = self.rig.ledger.run(self.id), Status.QUEUED
        for move in self.rig.events(run, events.StatusChanged):
            assert move.previous is status and move.status in MOVES[status]
            status = move.status
        assert status is run.status

    def teardown(self):
        if hasattr(self, "rig"):
            self.loop.run(self.rig.engine.aclose())
            self.loop.close()
            self.folder.cleanup()


TestOneRun = OneRun.TestCase
TestOneRun.settings = settings(max_examples=60, stateful_step_count=10)
