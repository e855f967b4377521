"""The workbench. It draws its first frame before the engine is even imported."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from textual import on
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content
from textual.events import Paste
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.screen import Screen

from engine import events
from engine.errors import GeodeError, NoModel, Refused
from engine.home import Home
from engine.runs import ACTIVE, NEEDS_A_PERSON, Run
from geode_tui import sending
from geode_tui.actions import ACTIONS, bindings, keys_of
from geode_tui.cli.grammar import SETTING_FLAGS
from geode_tui.panes import PAGES
from geode_tui.panes.judge import JudgePane
from geode_tui.panes.loop import LoopPane
from geode_tui.panes.verdict import VerdictPane
from geode_tui.themes import DEFAULT_THEME, VARIABLE_DEFAULTS, load_themes
from geode_tui.views import labels
from geode_tui.views.rows import Detail, literal
from geode_tui.views.welcome import welcome_rows
from geode_tui.widgets.document import Document
from geode_tui.widgets.key_bar import KeyBar
from geode_tui.widgets.other_runs import OtherRuns
from geode_tui.widgets.task_box import TaskBox
from geode_tui.widgets.top_bar import TopBar

if TYPE_CHECKING:
    from textual.command import Provider

    from engine.core import Engine
    from geode_tui.panes.page import Page
    from geode_tui.setup import Setup
    from geode_tui.widgets.run_view import Amendments

POLL_SECONDS = 0.5
WIDE = 116

_MAIN_SCREEN_ONLY = {a.call.partition("(")[0] for a in ACTIONS if a.scope == "app"} - {"quit"}

T = TypeVar("T")


def _commands() -> "type[Provider]":
    from geode_tui.palette import ActionCommands

    return ActionCommands


@dataclass
class Heard(Message):
    """News from the engine, which may have come on any thread."""

    news: events.Recorded | events.Progress | None


class Workbench(App[str]):
    """Exits with a message if the engine cannot be opened."""

    TITLE = "geode-tui"
    CSS_PATH = Path(__file__).with_name("app.tcss")
    BINDINGS: ClassVar[list[BindingType]] = bindings("app")
    COMMANDS: ClassVar = {_commands}
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]  # noqa: RUF012

    engine: "Engine"

    def __init__(
        self,
        workspace: Path,
        home: Home,
        open_engine: "Callable[[], Engine]",
        *,
        theme: str = DEFAULT_THEME,
        options: dict[str, Any] | None = None,
        banner: str = "",
        opening: "Callable[[Workbench], Awaitable[None]] | None" = None,
    ) -> None:
        super().__init__()
        self.workspace = workspace
        self.options = options or {}
        """Settings given as flags. They go with each run, so that they hold wherever it resumes."""
        self.connected = asyncio.Event()
        self.page = "loop"
        self.loop = LoopPane(self.key_for)
        self.task_box = TaskBox(workspace)
        self._top_bar, self._judge, self._verdict = TopBar(), JudgePane(), VerdictPane()
        self._others = OtherRuns()
        self._thread = Container(self._others, self.loop)
        self._side = Container(self._judge, self._verdict, id="side")
        self._pages: dict[str, Page] = {}
        self._open_engine, self._banner, self._opening = open_engine, banner, opening
        self.keymap: dict[str, str] = {}
        self.amendments: dict[tuple[str, int], Amendments] = {}
        self._revision, self._stale, self._went_back, self._last_told = 0, False, 0.0, ("", 0.0)
        themes, self._problems = load_themes(home.themes)
        for loaded in themes:
            self.register_theme(loaded)
        if theme not in self.available_themes:
            self._problems.append(f"There is no theme {theme}.")
        self.theme = theme if theme in self.available_themes else DEFAULT_THEME

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return VARIABLE_DEFAULTS

    def compose(self) -> ComposeResult:
        yield self._top_bar
        with Container(id="body"):
            yield Container(self._thread, id="pages")
            yield self._side
        yield self.task_box
        yield KeyBar()

    def on_mount(self) -> None:
        self.main = self.screen
        self.main.set_focus(self.task_box)
        self.show_welcome()
        self._top_bar.show_pages(self.page, {}, self.key_for)
        self._title_task_box()
        if self.workspace in (Path.home().resolve(), Path("/")):
            self.attempt(self._offer_scratch_folder, needs_engine=False)
        self.call_after_refresh(self.attempt, self._connect, needs_engine=False)

    async def on_unmount(self) -> None:
        if self.connected.is_set():
            await self.engine.aclose()

    # What panes and dialogs call

    def key_for(self, action: str) -> str:
        return next(iter(keys_of(action, self.keymap)), "the palette")

    def tell(self, text: str, severity: SeverityLevel = "information") -> None:
        lines = "\n".join(map(literal, text.split("\n")))
        self.notify(lines, severity=severity, markup=False, timeout=4 + len(text) / 25)

    def tell_once(self, text: str, severity: SeverityLevel = "warning") -> None:
        """For what may come up many times in a row."""
        if text != self._last_told[0] or monotonic() - self._last_told[1] > 5:
            self.tell(text, severity)
        self._last_told = text, monotonic()

    async def ask(self, dialog: Screen[T]) -> T:
        return await self.push_screen_wait(dialog)

    def attempt(
        self, work: Callable[[], Awaitable[object]], *, only: str = "", needs_engine: bool = True
    ) -> None:
        """Do something in the background and show what goes wrong. `only` ends its namesake."""

        async def guarded() -> None:
            if needs_engine:
                await self.connected.wait()
            with self._faults_shown():
                await work()

        self.run_worker(guarded(), group=only or "default", exclusive=bool(only))

    @contextmanager
    def _faults_shown(self) -> Iterator[None]:
        try:
            yield
        except (GeodeError, OSError) as error:
            self.tell(str(error), "error")
        except Exception as error:  # noqa: BLE001 - a fault here must not end running tasks
            if self.is_running:  # on the way out, late news finds its widgets gone
                self.report_fault(error)

    def report_fault(self, error: Exception) -> None:
        self.tell(f"Unexpected error: {error!r}", "error")

    async def start(self, queue: Callable[[], Run], *, watch: bool = False) -> Run | None:
        """Queue a run, first setting up whatever it lacks, and work on it in the background."""
        from engine.adapters.downloads import ModelMissing

        try:
            run = queue()
        except (NoModel, ModelMissing) as lack:
            setup = self._setup()
            step = setup.choose_model() if isinstance(lack, NoModel) else setup.download(lack.spec)
            return await self.start(queue, watch=watch) if await step else None
        if self.engine.custody.holds(run.id) and run.id not in self.engine.working:
            self.engine.begin(run.id)
        self.ledger_changed()
        if watch:
            await self.watch_run(run)
        return run

    async def watch_run(self, run: Run) -> None:
        if run.unread:
            self.engine.ledger.set_unread(run.id, False)
        self.loop.follow(self.engine.ledger, run)
        await self.action_show("loop")

    def change_settings(self, **values: str | bool) -> None:
        """For this workbench at once, and in config.toml for next time."""
        from engine.settings import save_settings

        self.engine.settings = self.engine.settings.changed(**values)
        self.options |= {name: value for name, value in values.items() if name in SETTING_FLAGS}
        if self.loop.run is None:
            self.show_welcome()
        self.ledger_changed()
        save_settings(self.engine.home, **values)

    def ledger_changed(self) -> None:
        self.post_message(Heard(None))

    # Keeping the screen true

    async def _connect(self) -> None:
        try:
            self.engine = await asyncio.to_thread(self._open_engine)
        except (GeodeError, OSError) as error:
            self.exit(str(error), return_code=getattr(error, "exit_code", 1))
            return
        settings = self.engine.settings
        if settings.keys:
            from geode_tui.actions.keymap import check_keymap

            self.keymap, problems = check_keymap(settings.keys)
            self._problems += problems
        if self.keymap:
            self.set_keymap(self.keymap)
            self.show_welcome()
        self.task_box.earlier += self.engine.ledger.recent_requests()
        self.engine.listen(self._pass_on)
        from engine.schedule.worker import Worker

        self._worker = Worker(self.engine)
        self.connected.set()
        self.set_interval(POLL_SECONDS, self._poll)
        self.watch(
            self, "theme", lambda name: self.attempt(partial(self._keep_theme, name)), init=False
        )
        self._draw()
        for problem in self._problems:
            self.tell(problem, "warning")
        if self._opening:
            await self._opening(self)
        elif self.engine.services.model_name(settings) is None:
            await self._setup().show_offers()

    def show_welcome(self, offers: list[str] | None = None) -> None:
        self.loop.clear(welcome_rows(self.workspace, self.key_for, offers))

    async def _offer_scratch_folder(self) -> None:
        from geode_tui.scratch import offer_scratch_folder

        self.workspace = self.task_box.workspace = await offer_scratch_folder(self)
        self.show_welcome()
        self.ledger_changed()

    async def _keep_theme(self, name: str) -> None:
        self.change_settings(theme=name)

    def _poll(self) -> None:
        """Do what is due, and notice what other processes have done."""
        if not self.is_running:
            return
        try:
            self._worker.tick()
        except (GeodeError, OSError) as error:
            self.tell_once(str(error), "error")
            return
        if (revision := self.engine.ledger.outside_revision()) != self._revision:
            self._revision = revision
            self.ledger_changed()

    def _pass_on(self, news: events.Recorded | events.Progress) -> None:
        self.post_message(Heard(news))

    @on(Heard)
    def _hear(self, heard: Heard) -> None:
        if isinstance(heard.news, events.Progress):
            self._update(heard.news)
        elif not self._stale:
            self._stale = True
            self.call_later(self._update)

    def _update(self, progress: events.Progress | None = None) -> None:
        with self._faults_shown():
            self._catch_up()
            if progress:
                self.loop.show_progress(progress)

    def _catch_up(self) -> None:
        if not self._stale:
            return
        self._stale = False
        try:
            self.loop.catch_up(self.engine.ledger)
        except Refused:  # the run has been deleted
            self.show_welcome()
        if page := self._pages.get(self.page):
            self.attempt(page.reload)
        self._draw()

    def _draw(self) -> None:
        if not (self.connected.is_set() and self.is_running):
            return
        engine, loop = self.engine, self.loop
        services, settings = engine.services, engine.settings
        route, review = services.route(settings), services.review_policy(settings)
        self._judge.show_route(route, review, self.key_for("toggle_judge"))
        page = self._pages.get(self.page)
        self._verdict.show_verdicts(page.verdicts if page else loop.verdicts)
        waiting = engine.ledger.count(NEEDS_A_PERSON)
        self._others.show_runs(engine.ledger, loop.run, self.key_for("switch_run"))
        counts = {"review": ("◆", waiting), "ledger": ("●", engine.ledger.unread())}
        counts["loop"] = ("▶", engine.ledger.count(ACTIVE) if page else 0)
        badges = {name: f"{sign}{number}" for name, (sign, number) in counts.items() if number}
        self._top_bar.show_pages(self.page, badges, self.key_for)
        self._top_bar.show_place(self._banner or labels.folder(self.workspace))
        loop.show_facts(self._banner or labels.model(services.model_name(settings)))
        self._title_task_box()

    def _title_task_box(self) -> None:
        title, hint = sending.prompt(self.loop.run, self.key_for("new_thread"))
        if self.task_box.placeholder != hint or title not in str(self.task_box.border_title):
            self.task_box.border_title, self.task_box.placeholder = Content(title), hint
            self.main.refresh_bindings()

    def on_run_browser_shown(self) -> None:
        self._draw()

    # What the person does

    @on(TaskBox.Submitted)
    def _submitted(self, submitted: TaskBox.Submitted) -> None:
        self.attempt(partial(self._send, submitted.text))

    async def _send(self, text: str) -> None:
        run, started = self.loop.run, None
        try:
            if sending.can_send(text, run):
                queue = partial(sending.send, self.engine, text, run, self.workspace, self.options)
                started = await self.start(queue, watch=True)
        finally:
            if started is None and text.strip():  # what was typed is never lost
                self.task_box.put(text + self.task_box.text)

    @on(TaskBox.Scrolled)
    def _scroll_loop(self, scrolled: TaskBox.Scrolled) -> None:
        self.loop.page(scrolled.direction)

    @on(Document.Opened)
    def _read(self, opened: Document.Opened) -> None:
        from geode_tui.dialogs import Reader

        self.push_screen(Reader(opened.detail))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        in_dialog = len(self.screen_stack) > 1 and self.screen.id != "--command-palette"
        if in_dialog and action in _MAIN_SCREEN_ONLY:
            return False
        if action == "switch_run":
            return bool(self._others.runs)
        if action == "back":
            return self.page != "loop"
        if action == "cancel":
            return self.page == "loop" and sending.is_unfinished(self.loop.run)
        return action != "new_thread" or self.loop.run is not None or self.page != "loop"

    async def action_back(self) -> None:
        self._went_back = monotonic()
        await self.action_show("loop")

    def action_cancel(self) -> None:
        """Not when it is the same key pressed once too often on the way back from a page."""
        if (run := self.loop.run) and monotonic() - self._went_back > 1:
            self.attempt(partial(self._cancel, run))

    async def _cancel(self, run: Run) -> None:
        self.engine.cancel(run.id)

    async def action_show(self, name: str) -> None:
        if name != "loop" and name not in self._pages:
            await self.connected.wait()
            module = import_module(f"geode_tui.panes.{name}")
            self._pages[name] = getattr(module, PAGES[name][1])(self)
            await self.main.query_one("#pages").mount(self._pages[name])
        self.page, page = name, self._pages.get(name)
        self._arrange()
        if page:
            page.take_focus()
            self.attempt(page.enter)
        else:
            self.main.set_focus(self.task_box)
        self._draw()

    def _arrange(self) -> None:
        """Show the current page. A class on the screen would restyle every widget to do it."""
        page = self._pages.get(self.page)
        for each in self._pages.values():
            each.display = each is page
        self._thread.display = self.task_box.display = page is None
        self._side.display = page is None or (page.SHOWS_VERDICTS and self.size.width >= WIDE)

    def on_resize(self) -> None:
        self.call_next(self._arrange)

    async def action_switch_run(self) -> None:
        if run_id := self._others.after(self.loop.run):
            await self.watch_run(self.engine.ledger.run(run_id))

    @on(OtherRuns.Chosen)
    async def _watch_chosen(self, chosen: OtherRuns.Chosen) -> None:
        await self.watch_run(self.engine.ledger.run(chosen.run_id))

    async def action_new_thread(self) -> None:
        self.show_welcome()
        await self.action_show("loop")

    async def on_paste(self, paste: Paste) -> None:
        """Text pasted where nothing takes text was meant for the task box."""
        if self.screen is self.main and self.page != "loop":
            await self.action_show("loop")
            self.task_box.put(self.task_box.text + paste.text.replace("\r", "\n"))

    def action_toggle_judge(self) -> None:
        async def toggle() -> None:
            is_jev = self.engine.settings.judgment_engine != "llm"
            self.change_settings(judgment_engine="llm" if is_jev else "jev")

        self.attempt(toggle)

    def action_choose_model(self) -> None:
        self.attempt(self._setup().choose_model, only="setup")

    def action_show_rules(self) -> None:
        self.attempt(self._setup().review_rules, only="setup")

    def action_show_help(self) -> None:
        from geode_tui.dialogs import Reader
        from geode_tui.palette import help_rows

        self.push_screen(Reader(Detail("Keys", lambda: help_rows(self.keymap))))

    async def action_quit(self) -> None:
        self.attempt(self._quit, only="quit", needs_engine=False)

    async def _quit(self) -> None:
        running = len(self.engine.working) if self.connected.is_set() else 0
        if note := sending.cost_of_quitting(running, self.task_box.text):
            from geode_tui.dialogs import Confirm

            if not await self.ask(Confirm("Quit with work in progress?", note)):
                return
        self.exit()

    def _setup(self) -> "Setup":
        from geode_tui.setup import Setup

        return Setup(self)
