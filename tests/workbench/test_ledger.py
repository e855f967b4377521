async def test_a_thread_unfolds_and_a_search_shows_the_words_that_matched(bench):
    async with bench("It is 42.", "The zebra has stripes.") as ui:
        first = await ui.rig.run("What is the total?")
        later = await ui.rig.work(ui.rig.engine.follow_up(first.id, "And the animal?"))
        await ui.press("ctrl+l", "down")
        await ui.sees("▸ 2 runs  What is the total?")
        assert ui.cursor == later.id

        await ui.press("right", "j")
        await ui.sees("└ And the animal?")
        assert ui.cursor == first.id

        await ui.press("slash", *"zeb")
        await ui.sees("answer: The zebra has stripes.")
