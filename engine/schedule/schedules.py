"""Schedules, and turning their due times into runs."""

from pathlib import Path
from typing import Any

from engine.base.errors import Refused, UsageError
from engine.base.files import typed_path
from engine.base.text import well_formed
from engine.config.settings import Settings
from engine.ledger import ledger as ledger_module
from engine.ledger.reader import Filter
from engine.records.runs import ACTIVE, Run, RunSummary, Status
from engine.records.schedules import Schedule
from engine.records.spending_cap import SpendingCap
from engine.records.timing import Timing
from engine.records.usage import Usage
from engine.runtime.run_queue import RunQueue

DAILY_COST = 5.0
FAILURES_BEFORE_PAUSE = 3
KEPT_SETTINGS = (
    *("model", "judge_model", "base_url", "judgment_engine"),
    *("jev_provider", "jev_version", "jev_model", "jev_base_url"),
)

WHAT_WAITS = {
    "always": "Every result will wait for your review.",
    "changes": "Results that change files, or that the judge does not pass, will wait for review.",
    "failures": "Only results that the judge does not pass will wait for review; "
    "the rest are delivered, file changes included.",
}


class Schedules:
    """Adds, edits, pauses and removes schedules, and queues their runs when they are due."""

    def __init__(self, queue: RunQueue) -> None:
        self._queue = queue
        self._ledger = queue.ledger
        self._table = queue.ledger.schedules

    def add(
        self,
        task: str,
        workspace: str | Path,
        timing: Timing,
        *,
        options: dict[str, Any] | None = None,
        daily_cost: float = DAILY_COST,
        append_to: str | Path | None = None,
        command: str | None = None,
        notify: str | None = None,
    ) -> Schedule:
        """The schedule keeps today's model, judge and review policy, until it is edited."""
        queue, now = self._queue, ledger_module.now()
        folder, settings = queue.check_start(workspace, options or {})
        fields = self._checked(task, daily_cost, append_to or "", command or "", notify or "")
        with self._ledger.transaction(durable=True):
            return self._table.add(
                timing,
                state="active",
                next_at=next(iter(timing.upcoming(now, 1)), now),
                started_at=now,
                workspace=str(folder),
                options={**(options or {}), **self.kept_settings(settings)},
                **fields,
            )

    def edit(
        self,
        schedule_id: int,
        *,
        task: str | None = None,
        timing: Timing | None = None,
        options: dict[str, Any] | None = None,
        daily_cost: float | None = None,
        append_to: str | Path | None = None,
        command: str | None = None,
        notify: str | None = None,
    ) -> Schedule:
        """Change what is given. An empty `append_to`, `command` or `notify` is removed.

        A paused schedule stays paused, and a finished one starts again if it is given a new time.
        """
        fields = self._checked(task, daily_cost, append_to, command, notify)
        with self._ledger.transaction(durable=True):
            schedule = self.get(schedule_id)
            if options:
                fields["options"] = schedule.options | options
                _, settings = self._queue.check_start(schedule.workspace, fields["options"])
                fields["options"] |= self.kept_settings(settings)
            if timing and schedule.state != "paused":
                now = ledger_module.now()
                fields |= {"state": "active", "next_at": next(iter(timing.upcoming(now, 1)), now)}
            if not (fields or timing):
                raise UsageError("Say what to change.")
            return self._table.edit(schedule, timing or schedule.timing, **fields)

    def _checked(
        self,
        task: str | None,
        daily_cost: float | None,
        append_to: str | Path | None,
        command: str | None,
        notify: str | None,
    ) -> dict[str, Any]:
        """Those that are not None, as they are stored."""
        queue = self._queue
        fields: dict[str, Any] = {}
        if daily_cost is not None:
            if not 0 < daily_cost < 1e9:
                raise UsageError("The daily cost cap must be more than 0.")
            fields["daily_cost"] = daily_cost
        if append_to is not None:
            if target := append_to and typed_path(append_to):
                queue.ownership.check_target(target)
            fields["append_to"] = well_formed(str(target)) or None
        for name, text in (("command", command), ("notify", notify)):
            if text and queue.redact(text) != text:
                raise UsageError(
                    "The command contains a secret. Put it in a script, and name that."
                )
            if text is not None:
                fields[name] = text or None
        if task is not None:
            fields["task"] = queue.clean_message(task)
        return fields

    def kept_settings(self, settings: Settings) -> dict[str, Any]:
        kept = {name: getattr(settings, name) for name in KEPT_SETTINGS}
        return kept | {"review": self._queue.services.review_policy(settings)}

    def get(self, schedule_id: int) -> Schedule:
        return self._table.get(schedule_id)

    def all(self) -> list[Schedule]:
        return self._table.all()

    def last_run(self, schedule: Schedule) -> RunSummary | None:
        return next(iter(self.runs(schedule, 1)), None)

    def runs(self, schedule: Schedule, limit: int) -> list[RunSummary]:
        """Its latest runs, newest first."""
        return self._ledger.summaries(Filter(schedule_id=schedule.id), limit=limit)

    def pause(self, schedule_id: int, reason: str = "You paused it.") -> Schedule:
        with self._ledger.transaction(durable=True):
            if (schedule := self.get(schedule_id)).state != "active":
                raise Refused(f"Schedule {schedule_id} is {schedule.state}.")
            return self._table.change(schedule, state="paused", next_at=None, note=reason)

    def resume(self, schedule_id: int) -> Schedule:
        """Times that passed during the pause are not made up for."""
        with self._ledger.transaction(durable=True):
            if (schedule := self.get(schedule_id)).state != "paused":
                raise Refused(f"Schedule {schedule_id} is {schedule.state}, not paused.")
            now = ledger_module.now()
            next_at = next(iter(schedule.timing.upcoming(now, 1)), now)
            return self._table.change(
                schedule, state="active", next_at=next_at, started_at=now, note=""
            )

    def remove(self, schedule_id: int) -> Schedule:
        """Its runs stay in the ledger."""
        with self._ledger.transaction(durable=True):
            self._table.remove(schedule := self.get(schedule_id))
        return schedule

    def run_now(self, schedule_id: int) -> Run:
        """Queue one extra run, for `Engine.work`."""
        with self._ledger.transaction(durable=True):
            schedule = self.get(schedule_id)
            if self._ledger.summaries(Filter(statuses=ACTIVE, schedule_id=schedule.id), limit=1):
                raise Refused(f"Schedule {schedule.id} is running already.")
            cap, used = _daily_cap(schedule), self._used_today(schedule)
            if cap.left_after(used) <= 0:
                raise Refused(f"Schedule {schedule.id} has today reached {cap.explain(used)}")
            run_id = self._create_run(schedule, None, cap.left_after(used))
            self._queue.ownership.take(run_id)
        return self._ledger.run(run_id)

    def any_due(self, by: float) -> bool:
        return bool(self._table.due(by, 1))

    def queue_due(self, by: float, limit: int) -> None:
        """Queue a run for each of the first due schedules, for any worker to take.

        The run and the schedule's next time are written in one transaction, so a due time yields
        one run however many workers race or crash. Missed times merge, as the next is after now.
        """
        with self._ledger.transaction(durable=True):
            for schedule in self._table.due(by, limit):
                if self.pause_if_failing(schedule.id):
                    continue
                due, note = schedule.next_at or by, ""
                cap, used = _daily_cap(schedule), self._used_today(schedule)
                if cap.left_after(used) <= 0:
                    when = schedule.timing.show(due)
                    note = f"Skipped {when}: that day it had reached {cap.explain(used)}"
                elif not self._table.has_run(schedule, due):
                    self._create_run(schedule, due, cap.left_after(used))
                later = schedule.timing.upcoming(max(ledger_module.now(), due), 1, anchor=due)
                state, next_at = ("active", later[0]) if later else ("finished", None)
                self._table.change(schedule, state=state, next_at=next_at, note=note)

    def pause_if_failing(self, schedule_id: int) -> bool:
        if (schedule := self._table.if_active(schedule_id)) is None:
            return False
        latest = self.runs(schedule, FAILURES_BEFORE_PAUSE)
        failed = [r for r in latest if _has_failed(r) and r.created_at >= schedule.started_at]
        if len(failed) < FAILURES_BEFORE_PAUSE:
            return False
        cause = self._ledger.run(failed[0].id).cause
        reason = f"It failed {len(failed)} times in a row. The last time: {cause}"
        self._table.change(schedule, state="paused", next_at=None, note=reason)
        return True

    def _used_today(self, schedule: Schedule) -> Usage:
        """The day is that of the schedule's own clock."""
        midnight = schedule.timing.local(ledger_module.now()).replace(
            hour=0, minute=0, second=0, microsecond=0
        )
        return self._table.usage(schedule, midnight.timestamp())

    def _create_run(self, schedule: Schedule, due_at: float | None, budget: float) -> str:
        cap = float(schedule.options.get("max_cost", self._queue.settings.max_cost))
        self._ledger.create(
            run_id := ledger_module.new_run_id(),
            schedule.task,
            workspace=schedule.workspace,
            model=schedule.options["model"] or "",
            review=schedule.options["review"],
            options=schedule.options | {"max_cost": min(cap, budget)},
            schedule_id=schedule.id,
            due_at=due_at,
            for_any_worker=due_at is not None,
        )
        return run_id


def _daily_cap(schedule: Schedule) -> SpendingCap:
    return SpendingCap(schedule.daily_cost, "--daily-cost")


def _has_failed(run: RunSummary) -> bool:
    """A judge that cannot be reached is a failure too, though it only holds the answer."""
    return run.status is Status.FAILED or (
        run.status is Status.HELD and run.outcome == "verification_error"
    )
