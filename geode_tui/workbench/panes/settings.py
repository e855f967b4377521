"""The settings page: what is in effect, where it comes from, and a way to change it."""

import asyncio
import os
from functools import partial
from typing import ClassVar, Literal, get_args, get_origin

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType

from engine.base.errors import UsageError
from engine.config.providers import PROVIDERS, decision_provider_names
from engine.config.settings import Settings
from geode_tui.views import labels
from geode_tui.views import settings as view
from geode_tui.views.rows import BLANK, Row, paragraphs, row
from geode_tui.views.settings import ShownSetting
from geode_tui.workbench.actions import bindings
from geode_tui.workbench.context import Context
from geode_tui.workbench.dialogs import Ask, Confirm, Pick, content
from geode_tui.workbench.panes.page import Page
from geode_tui.workbench.setup import Setup
from geode_tui.workbench.terminal import run_editor
from geode_tui.workbench.widgets.document import Document
from geode_tui.workbench.widgets.item_list import ItemList

KEYS_COME_AFTER = "Limits"
_KEYED = {provider.key_variable: provider for provider in PROVIDERS if provider.key_variable}


class SettingsPane(Page):
    """Each change is saved at once, and holds from the next run on."""

    BINDINGS: ClassVar[list[BindingType]] = bindings("settings")
    DEFAULT_CSS = """
    SettingsPane {
        ItemList { height: 1fr; }
        #about { height: 5; }
        #problem { height: auto; max-height: 6; border: round $error; border-title-color: $error; }
    }
    """

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self._live = context.engine.live_settings
        self._groups: dict[str, list[ShownSetting]] = {}
        self._list = ItemList[ShownSetting](lambda shown: shown.name)
        self._list.border_title = "Settings"
        self._list.border_subtitle = content(labels.folder(context.engine.home.config))
        self._about = Document(id="about").add_class("pane")
        self._problem = Document(id="problem").add_class("pane")
        self._problem.border_title, self._problem.display = "config.toml has a fault", False

    def compose(self) -> ComposeResult:
        yield self._problem
        yield self._list
        yield self._about

    def take_focus(self) -> None:
        self.screen.set_focus(self._list)

    async def reload(self) -> None:
        self._groups = await asyncio.to_thread(self._read)
        self._problem.display = bool(self._live.problem)
        self._problem.show(paragraphs(self._live.problem))
        self._draw()

    def on_resize(self) -> None:
        self._draw()

    def _read(self) -> dict[str, list[ShownSetting]]:
        usual_review = self.context.engine.services.review_policy(self._live.current)
        groups = {}
        for title, settings in view.setting_groups(self._live, usual_review).items():
            groups[title] = settings
            if title == KEYS_COME_AFTER:
                groups["Providers' keys"] = [self._key(variable) for variable in _KEYED]
        return groups

    def _key(self, variable: str) -> ShownSetting:
        provider, origin = _KEYED[variable], ""
        if os.environ.get(variable, "").strip():
            origin = variable
        elif self.context.engine.services.keys.entered().get(provider.name):
            origin = "entered here"
        about = "Kept in the system keyring, or else a file that only you can read. Never shown."
        value = "set, and hidden" if origin else "none"
        return ShownSetting(variable, provider.title, value, origin, about)

    def _draw(self) -> None:
        lines: list[tuple[Row, ShownSetting | None]] = []
        for title, settings in self._groups.items():
            lines += [(BLANK, None), (row((title, "title")), None)]
            lines += [(view.setting_row(shown, self.size.width - 4), shown) for shown in settings]
        self._list.show_items(lines[1:])

    @on(ItemList.Moved)
    def _explain(self) -> None:
        if shown := self._list.current:
            self._about.border_title = content(shown.name)
            self._about.show([row((shown.value, "strong")), row((shown.about, "dim"))])
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action != "reset_setting":
            return True
        shown = self._list.current
        if shown is None or shown.name in _KEYED or not shown.origin:
            return False
        return not view.is_table(getattr(self._live.current, shown.name))

    def action_next_setting(self) -> None:
        self._list.step(1)

    def action_previous_setting(self) -> None:
        self._list.step(-1)

    def action_settings_down(self) -> None:
        self._list.step(self._list.size.height // 2)

    def action_settings_up(self) -> None:
        self._list.step(-self._list.size.height // 2)

    def action_change_setting(self) -> None:
        if shown := self._list.current:
            self.app.in_background(partial(self._change, shown), only="setup")

    def action_reset_setting(self) -> None:
        if shown := self._list.current:
            self.app.in_background(partial(self._reset, shown), only="setup")

    def action_edit_config(self) -> None:
        self.app.in_background(self._edit_file, only="setup")

    async def _edit_file(self) -> None:
        home = self.context.engine.home
        if not home.config.exists():
            self._live.change()  # makes the file, readable by its owner alone
        await run_editor(self.app, home.config)

    async def _reset(self, shown: ShownSetting) -> None:
        question = Confirm(f"Return “{shown.title}” to its default?", f"It is now {shown.value}.")
        if await self.app.ask(question):
            self.context.change_settings(**{shown.name: None})

    async def _change(self, shown: ShownSetting) -> None:
        name = shown.name
        if name in _KEYED:
            await Setup(self.app, self.context).ask_for_key(_KEYED[name])
        elif name in ("model", "judge_model"):
            await Setup(self.app, self.context, model_setting=name).choose_model()
        elif view.is_table(getattr(self._live.current, name)):
            await self._edit_file()
        elif choices := self._choices(name):
            await self._pick(shown, choices)
        else:
            await self._type(shown)

    def _choices(self, name: str) -> list[str]:
        """Empty for a setting that takes any text or number."""
        if name == "theme":
            return sorted(self.app.available_themes, key=lambda theme: "geode" not in theme)
        if name == "jev_provider":
            return ["auto", *decision_provider_names()]
        annotation = Settings.model_fields[name].annotation
        for kind in (annotation, *get_args(annotation)):
            if kind is bool:
                return ["on", "off"]
            if get_origin(kind) is Literal:
                return list(get_args(kind))
        return []

    async def _pick(self, shown: ShownSetting, choices: list[str]) -> None:
        meanings, now = view.MEANINGS.get(shown.name, {}), shown.value.partition(":")[0]
        widest = max(map(len, choices))
        options = [(choice.ljust(widest), meanings.get(choice, "")) for choice in choices]
        start = choices.index(now) if now in choices else 0
        index = await self.app.ask(Pick(shown.title, options, start=start))
        if index is None:
            return
        if shown.name == "judgment_engine":
            self._check_judge(choices[index])
        self.context.change_settings(**{shown.name: choices[index]})

    def _check_judge(self, wanted: str) -> None:
        """A judge that cannot be used is not saved."""
        services, settings = self.context.engine.services, self._live.current
        settings = settings.changed(judgment_engine=wanted)
        if missing := services.route(settings).missing_keys:
            whose = " or ".join(_KEYED[variable].title for variable in missing)
            raise UsageError(f"That judge needs a key for {whose}. Enter one on this page first.")
        services.cascade(settings)

    async def _type(self, shown: ShownSetting) -> None:
        value, secret = getattr(self._live.current, shown.name), view.is_secret(shown.name)
        about = f"{shown.about} Put commas between them." if type(value) is tuple else shown.about
        note, typed = about, "" if secret else view.typed_text(value)
        while (answer := await self.app.ask(Ask(shown.title, note, typed, secret))) is not None:
            if secret and not answer:
                return  # the box starts empty, so this is no wish to remove the key
            try:
                self.context.change_settings(**{shown.name: answer.strip() or None})
            except UsageError as error:
                note, typed = f"{error}\n\n{about}", answer
            else:
                self.context.engine.services.redactor(self._live.current)
                return
