"""Lets the agent propose a schedule, which starts only when a person allows it."""

from engine.base.errors import ToolError
from engine.ledger import ledger
from engine.records.permissions import Permission
from engine.runtime.run_queue import RunQueue
from engine.tools.tool import Tool, ToolContext, ToolResult, tool


def proposal_tool(queue: RunQueue) -> Tool:
    async def propose_schedule(context: ToolContext, task: str, when: str) -> ToolResult:
        """Ask the user to run a task later or repeatedly. `when` is a cron expression, an
        interval such as 15m, or a time such as 2030-01-31 08:00.
        """
        from engine.records.timing import Timing
        from engine.schedule.schedules import DAILY_COST, WHAT_WAITS, Schedules

        schedules = Schedules(queue)
        root = context.draft.root
        task = queue.clean_message(task)
        timing = Timing.guess(when, None, ledger.now())
        options = schedules.kept_settings(context.settings)
        if any(
            (s.task, s.workspace, s.timing) == (task, str(root), timing) for s in schedules.all()
        ):
            raise ToolError("That schedule exists already.")
        times = ", ".join(map(timing.show, timing.upcoming(ledger.now(), 3)))
        question = (
            f"Start this schedule, spending up to ${DAILY_COST:g} a day?\n\n{task}\n\n"
            f"{timing.description}. Next: {times}.\n{WHAT_WAITS[options['review']]}"
        )
        context.require(Permission("schedule", f"{timing.spec}: {task}", question))
        await queue.ledger.unlocked()
        added = schedules.add(task, root, timing, options=options)
        return ToolResult(f"The user approved schedule {added.id}. Next: {times}.", source="effect")

    return tool(propose_schedule)
