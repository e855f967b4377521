from engine.scripted import call
from tests.rig import Gate


async def test_a_schedule_added_by_keys_is_run_by_the_open_workbench_and_marked_unread(bench):
    async with bench(*["The digest."] * 50) as user:
        await user.press("f5")
        await user.sees("No schedules yet")
        await user.press("a")
        await user.enter("Sum up [b]this[/].")
        await user.enter("0 99 * * *")
        await user.sees("hour field")
        await user.press("ctrl+u")
        await user.enter("1s")
        await user.sees(
            "Every 1s", "wait for review", "✓ delivered", "Sum up [b]this[/].", "Ledger ●"
        )
        await user.press("p")
        await user.sees("You paused it.")
        await user.until(lambda: not user.app.engine.working)
        unread = user.rig.ledger.unread()
        await user.press("ctrl+l", "down")
        await user.until(lambda: user.rig.ledger.unread() == unread - 1)
        await user.press("f5", "D", "y")
        await user.sees("No schedules yet")


async def test_runs_of_other_processes_show_and_can_be_watched_and_cancelled(bench, rig):
    gate = Gate()
    async with bench(call("wait"), tools=[gate.tool]) as user:
        await user.enter("My own task")
        other = rig(call("wait"), tools=[gate.tool])
        elsewhere = other.begin("A task from elsewhere")
        await user.sees("Threads ▶1")
        await user.press("ctrl+s")
        await user.sees("❯ A task from elsewhere")
        await user.press("escape")
        assert (await other.engine.rest(elsewhere.id)).status == "cancelled"
        await user.press("ctrl+s")
        await user.sees("❯ My own task")


async def test_a_schedule_takes_words_for_its_time_and_can_be_edited(bench):
    async with bench() as user:
        await user.press("f5", "a")
        await user.enter("Sum up.")
        await user.enter("every weekday at 8am")
        await user.sees("At 08:00 on Monday through Friday", "$5 a day")
        await user.press("e", "down", "down", "enter")
        await user.enter("lots")
        await user.sees("Write a number of dollars")
        await user.enter("$2.50")
        await user.sees("$2.5 a day")
