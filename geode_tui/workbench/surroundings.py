"""What the frame shows around a page, read off the screen's thread. It announces arrivals too."""

import asyncio
from collections.abc import Callable

from engine.base.text import shorten
from engine.config.providers import find_provider
from engine.config.settings import Settings
from engine.judging.route import Route
from engine.records import events
from engine.records.runs import ACTIVE, NEEDS_A_PERSON, RecentThread, Run
from engine.workspace.inputs import current_branch
from geode_tui.views import labels
from geode_tui.views.sidebar import JudgeState
from geode_tui.workbench.arrivals import Arrivals, announcement, is_good_news
from geode_tui.workbench.context import Context
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.terminal import TerminalWindow

MOST_THREADS = 50


class Surroundings:
    """The threads, the judge in effect, the tabs' badges and the window's title."""

    def __init__(
        self,
        app: ResilientApp,
        context: Context,
        is_in_view: Callable[[Run], bool],
        on_reload: Callable[[], None],
    ) -> None:
        self.threads: list[RecentThread] = []
        self.judge: JudgeState | None = None
        self.badges: dict[str, str] = {}
        self.model = self.branch = ""
        self.window = TerminalWindow(app)
        self._app, self._context = app, context
        self._is_in_view, self._on_reload = is_in_view, on_reload
        self._arrivals = Arrivals(context.engine.ledger)
        self._is_stale = self._is_loading = False

    def hear(self, news: events.Recorded | events.Progress) -> None:
        """A quick run could otherwise start and end between two readings."""
        match news:
            case events.Recorded(event=events.StatusChanged(previous)) if previous in ACTIVE:
                self._arrivals.expect(news.run_id)

    def reload(self) -> None:
        self._is_stale = True
        if not self._is_loading:
            self._is_loading = True
            self._app.in_background(self._load, recurring=True)

    def next_to_see(self, in_view: Run | None) -> RecentThread | None:
        """The next thread that is running, needs a person or is unread, going round the list."""
        ids = [thread.id for thread in self.threads]
        place = ids.index(in_view.id) if in_view and in_view.id in ids else len(ids)
        others = [*self.threads[place + 1 :], *self.threads[:place]]
        live = (each for each in others if each.unread or each.status in ACTIVE | NEEDS_A_PERSON)
        return next(live, None)

    async def _load(self) -> None:
        try:
            while self._is_stale:
                self._is_stale = False
                await asyncio.to_thread(self._read)
                self._on_reload()
                self._show_title()
                in_progress = [thread.id for thread in self.threads if thread.status in ACTIVE]
                for run in self._arrivals.since_last_look(in_progress):
                    self._announce(run)
        finally:
            self._is_loading = False

    def _read(self) -> None:
        engine, workspace = self._context.engine, self._context.workspace
        settings, services, ledger = engine.settings, engine.services, engine.ledger
        route, is_cascade = services.route(settings), settings.judgment_engine == "cascade"
        other = decision_model_name(route, settings)
        self.judge = JudgeState(route, other, is_cascade, services.review_policy(settings))
        self.model = shorten(labels.model(services.model_name(settings)), 28)
        self.branch = shorten(current_branch(workspace).rpartition(" ")[2], 30)
        self.threads = ledger.recent_threads(str(workspace), MOST_THREADS)
        counts = {
            "loop": ("▶", ledger.count(ACTIVE)),
            "review": ("◆", ledger.review_queue_size()),
            "ledger": ("●", ledger.unread()),
            "cases": ("?", ledger.cases.of(str(workspace)).count_proposals()),
        }
        self.badges = {page: f"{sign}{number}" for page, (sign, number) in counts.items() if number}

    def _show_title(self) -> None:
        name = f"{self._context.workspace.name} · geode-tui"
        # A proposed lesson holds nothing up, so it does not call from another window.
        badges = [badge for page, badge in self.badges.items() if page != "cases"]
        self.window.set_title(" ".join([*badges, name]))

    def _announce(self, run: Run) -> None:
        if not self._app.app_focus:
            self.window.call_for_attention(announcement(run))
        if self._is_in_view(run):
            return
        self._app.tell(announcement(run), "information" if is_good_news(run) else "warning")
        ledger = self._context.engine.ledger
        self._app.in_background(lambda: self._context.write(ledger.set_unread, run.id, True))


def decision_model_name(route: Route, settings: Settings) -> str:
    """What the toggle calls the decision model. No other model is ever called Jev."""
    if route.engine != "llm" and route.provider is None:  # a program's own
        return "Jev" if route.name.startswith("jev") else shorten(route.name, 10)
    provider = route.provider if route.engine != "llm" else find_provider(settings.jev_provider)
    if provider is None or provider.serves_jev:
        return "Jev"
    return provider.title if provider.key_variable else provider.name.capitalize()
