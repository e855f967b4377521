"""The workbench. It draws its first frame before the engine is even imported."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, ClassVar

from textual import on
from textual.binding import BindingType
from textual.events import Paste
from textual.screen import Screen
from textual.widgets import Input, TextArea

from engine.base.errors import GeodeError
from engine.base.files import error_message
from engine.base.home import Home
from engine.base.text import count, shorten
from engine.records.runs import ACTIVE, Status
from geode_tui.views import labels
from geode_tui.workbench.actions import ACTIONS, bindings, key_for
from geode_tui.workbench.context import Context
from geode_tui.workbench.conversation import sending
from geode_tui.workbench.frame import WIDE, Frame
from geode_tui.workbench.messages import RunChosen, TextReturned
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.starting import stop_run
from geode_tui.workbench.themes import DEFAULT_THEME, VARIABLE_DEFAULTS, load_themes
from geode_tui.workbench.widgets.document import Document
from geode_tui.workbench.widgets.text_area import pasted_text

if TYPE_CHECKING:
    from textual.command import Provider

    from engine.core import Engine
    from geode_tui.workbench.setup import Setup

SECONDS_FOR_SECOND_PRESS = 2

_ALSO_IN_DIALOGS = {"quit", "interrupt", "suspend_process"}
_MAIN_SCREEN_ONLY = {
    a.call.partition("(")[0] for a in ACTIONS if a.scope == "app"
} - _ALSO_IN_DIALOGS
_NEED_THREADS = ("switch_run", "choose_thread", "thread_above", "thread_below")


def _commands() -> "type[Provider]":
    from geode_tui.workbench.palette import ActionCommands

    return ActionCommands


class Workbench(ResilientApp):
    """Exits with a message if the engine cannot be opened."""

    TITLE = "geode-tui"
    CSS_PATH = Path(__file__).with_name("app.tcss")
    BINDINGS: ClassVar[list[BindingType]] = bindings("app")
    COMMANDS: ClassVar = {_commands}
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]  # noqa: RUF012

    engine: "Engine"
    context: Context

    def __init__(
        self,
        workspace: Path,
        home: Home,
        open_engine: "Callable[[], Engine]",
        *,
        theme: str = DEFAULT_THEME,
        banner: str = "",
        opening: Callable[[Context, ResilientApp], Awaitable[None]] | None = None,
    ) -> None:
        super().__init__()
        self.workspace = workspace
        self.connected = asyncio.Event()
        self.frame = Frame(workspace, banner)
        self._open_engine, self._opening = open_engine, opening
        self._went_back_at = self._interrupted_at = float("-inf")
        themes, self._problems = load_themes(home.themes)
        for loaded in themes:
            self.register_theme(loaded)
        if theme not in self.available_themes:
            self._problems.append(f"There is no theme {theme}.")
        self.theme = theme if theme in self.available_themes else DEFAULT_THEME

    def get_default_screen(self) -> Screen[None]:
        return self.frame

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return VARIABLE_DEFAULTS

    def on_mount(self) -> None:
        if self.workspace in (Path.home().resolve(), Path("/")):
            self.in_background(self._offer_scratch_folder)
        self.call_after_refresh(self.in_background, self._connect)

    async def _offer_scratch_folder(self) -> None:
        from geode_tui.workbench.scratch import offer_scratch_folder

        self.workspace = await offer_scratch_folder(self, self.workspace)
        self.frame.task_box.workspace = self.workspace
        self.frame.loop.show_welcome()
        if self.connected.is_set():
            self.context.workspace = self.workspace
            self.context.on_change()

    async def on_unmount(self) -> None:
        if self.connected.is_set():
            await self.engine.aclose()
            self.frame.surroundings.window.restore_title()

    async def _connect(self) -> None:
        try:
            self.engine = await asyncio.to_thread(self._open_engine)
        except (GeodeError, OSError) as error:
            self.exit(error_message(error), return_code=getattr(error, "exit_code", 1))
            return
        from geode_tui.workbench.feed import Feed

        frame = self.frame
        feed = Feed(self, self.engine, frame.catch_up, frame.hear, frame.loop.show_activity)
        keymap = self._take_keys(self.engine.settings.keys)
        warn = partial(self.tell, severity="warning")
        self.context = Context(self.engine, self.workspace, keymap, feed.hear, warn)
        frame.connect(self.context)
        self.connected.set()
        self.watch(self, "theme", self._keep_theme, init=False)
        self._point_out_interruptions()
        for problem in self._problems:
            warn(problem)
        if self._opening:
            await self._opening(self.context, self)
        elif self.engine.services.model_name(self.engine.settings) is None:
            offers = await self._setup().models_on_offer()
            if self.frame.loop.run is None and self.engine.settings.model is None:
                frame.loop.show_welcome(offers)

    def _take_keys(self, wanted: dict[str, str]) -> dict[str, str]:
        if not wanted:
            return {}
        from geode_tui.workbench.actions.keymap import check_keymap

        keymap, problems = check_keymap(wanted)
        self._problems += problems
        self.set_keymap(keymap)
        return keymap

    def _point_out_interruptions(self) -> None:
        from engine.ledger.reader import Filter

        runs = self.engine.ledger.summaries(Filter(statuses=[Status.INTERRUPTED]))
        if unseen := sum(run.unread and not run.agent for run in runs):
            what, key = count(unseen, "interrupted run"), self.context.key_for("show_ledger")
            self.tell(f"{what} can be resumed from the ledger: {key}.", "warning")

    def _keep_theme(self, name: str) -> None:
        if name != self.engine.settings.theme:
            with self.faults_shown():
                self.context.change_settings(theme=name)

    @property
    def _keys_in_use(self) -> dict[str, str]:
        return self.context.keymap if self.connected.is_set() else {}

    def _setup(self) -> "Setup":
        from geode_tui.workbench.setup import Setup

        return Setup(self, self.context)

    def _when_connected(self, work: Callable[[], Awaitable[object]], *, only: str = "") -> None:
        """Do something in the background, once the engine is open."""

        async def wait_and_work() -> None:
            await self.connected.wait()
            await work()

        self.in_background(wait_and_work, only=only)

    async def watch_run(self, run_id: str) -> None:
        await self.frame.loop.follow(run_id)
        await self.frame.show_page("loop")

    # What the person does

    @on(TextReturned)
    def _keep_text(self, returned: TextReturned) -> None:
        self.frame.task_box.put(returned.text + self.frame.task_box.text)

    @on(RunChosen)
    def _watch_chosen(self, chosen: RunChosen) -> None:
        self._when_connected(partial(self.watch_run, chosen.run_id))

    @on(Document.LinkClicked)
    def _offer_link(self, clicked: Document.LinkClicked) -> None:
        self.in_background(partial(self._open_link, clicked.url))

    async def _open_link(self, url: str) -> None:
        from geode_tui.workbench.dialogs import Confirm

        if await self.ask(Confirm("Open this link in your browser?", url)):
            self.open_url(url)

    def on_text_selected(self) -> None:
        """As in a terminal, what is dragged over is copied."""
        if text := self.screen.get_selected_text():
            self.in_background(partial(self._copy, text))

    async def _copy(self, text: str) -> None:
        from geode_tui.workbench.clipboard import copy_natively

        if await asyncio.to_thread(copy_natively, text):
            self.notify("Copied.", timeout=1.5)
        else:
            self.copy_to_clipboard(text)
            self.notify("Sent to the terminal's clipboard.", timeout=1.5)

    @on(Document.Opened)
    def _read(self, opened: Document.Opened) -> None:
        from geode_tui.workbench.dialogs import Reader

        self.push_screen(Reader(opened.detail))

    async def on_paste(self, paste: Paste) -> None:
        """Text pasted where nothing takes text was meant for the task box."""
        if self.screen is self.frame and self.frame.page != "loop":
            await self.run_action("show('loop')")
            self.frame.task_box.take_paste(pasted_text(paste))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        in_dialog = len(self.screen_stack) > 1 and self.screen.id != "--command-palette"
        if in_dialog and action in _MAIN_SCREEN_ONLY:
            return False
        if action in _NEED_THREADS:
            return self.connected.is_set() and bool(self.frame.surroundings.threads)
        on_loop, run = self.frame.page == "loop", self.frame.loop.run
        applies = {
            "back": not on_loop,
            "cancel": on_loop and sending.is_unfinished(run),
            "new_thread": not (on_loop and self.frame.loop.is_blank),
        }
        return applies.get(action, True)

    async def action_show(self, page: str) -> None:
        if page != "loop":
            await self.connected.wait()
        await self.frame.show_page(page)

    async def action_back(self) -> None:
        self._went_back_at = monotonic()
        await self.frame.show_page("loop")

    def action_cancel(self) -> None:
        """Not when it is the same key pressed once too often on the way back from a page."""
        if (run := self.frame.loop.run) and monotonic() - self._went_back_at > 1:
            self._when_connected(partial(stop_run, self.context, run.id))

    def action_switch_run(self) -> None:
        if thread := self.frame.surroundings.next_to_see(self.frame.loop.run):
            self.post_message(RunChosen(thread.id))
        else:
            self.action_choose_thread()

    def action_choose_thread(self) -> None:
        self.in_background(self._choose_thread, only="threads")

    async def _choose_thread(self) -> None:
        from geode_tui.views.sidebar import thread_sign, thread_title
        from geode_tui.workbench.dialogs import Pick

        threads = self.frame.surroundings.threads
        options = [
            (
                f"{thread_sign(each)[0]} {shorten(thread_title(each, self.workspace), 52)}",
                "unread" if each.unread else labels.moment(each.updated_at),
            )
            for each in threads
        ]
        if (choice := await self.ask(Pick("Threads", options))) is not None:
            await self.watch_run(threads[choice].id)

    def action_thread_above(self) -> None:
        self._step_through_threads(-1)

    def action_thread_below(self) -> None:
        self._step_through_threads(1)

    def _step_through_threads(self, direction: int) -> None:
        ids, run = [thread.id for thread in self.frame.surroundings.threads], self.frame.loop.run
        place = ids.index(run.id) + direction if run and run.id in ids else 0
        self.post_message(RunChosen(ids[place % len(ids)]))

    async def action_new_thread(self) -> None:
        self.frame.loop.start_afresh()
        await self.frame.show_page("loop")

    def action_toggle_judge(self) -> None:
        self._when_connected(lambda: self._setup().toggle_judge())

    def action_choose_model(self) -> None:
        self._when_connected(lambda: self._setup().choose_model(), only="setup")

    def action_show_rules(self) -> None:
        self._when_connected(lambda: self._setup().review_rules(), only="setup")

    def action_show_help(self) -> None:
        from geode_tui.workbench.help import Help

        self.push_screen(Help(self._keys_in_use, self.frame.page))

    def action_interrupt(self) -> None:
        box, run = self.focused, self.frame.loop.run
        if isinstance(box, TextArea) and box.selected_text:
            self.in_background(partial(self._copy, box.selected_text))
        elif self.screen.selections:  # which were copied when they were made
            self.screen.clear_selection()
        elif box is self.frame.task_box and self.frame.task_box.text:
            self.frame.task_box.put_away()
        elif isinstance(box, Input) and box.value:
            box.clear()
        elif self.screen is not self.frame:
            self.simulate_key("escape")
        elif run and run.status in ACTIVE and self.frame.page == "loop":
            self._when_connected(partial(stop_run, self.context, run.id))
        elif monotonic() - self._interrupted_at < SECONDS_FOR_SECOND_PRESS:
            self.in_background(self._quit, only="quit")
        else:
            self._interrupted_at = monotonic()
            again = f"Press {key_for('interrupt', self._keys_in_use)} again to quit."
            self.notify(again, timeout=SECONDS_FOR_SECOND_PRESS, markup=False)

    async def action_quit(self) -> None:
        self.in_background(self._quit, only="quit")

    async def _quit(self) -> None:
        running = len(self.engine.working) if self.connected.is_set() else 0
        if note := sending.cost_of_quitting(running, self.frame.task_box.text):
            from geode_tui.workbench.dialogs import Confirm

            if not await self.ask(Confirm("Quit with work in progress?", note)):
                return
        self.exit()
