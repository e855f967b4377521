"""Getting ready to work: a folder, a model, a key, a download."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from engine.adapters import downloads
from engine.adapters.discovery import available_models, list_models, served_models, usable_providers
from engine.base.errors import UsageError
from engine.base.files import typed_path
from engine.base.text import byte_size
from engine.config.providers import COMPATIBLE, DEFAULT_CHAT_MODEL, EMBEDDED, PROVIDERS, Provider
from engine.config.settings import Settings
from engine.judging.route import substitute_for_jev
from geode_tui.views import labels
from geode_tui.views.overview import rule_row
from geode_tui.workbench.context import Context
from geode_tui.workbench.dialogs import Ask, Confirm, Downloading, Pick
from geode_tui.workbench.resilient import ResilientApp

Step = Callable[[], Awaitable[bool]]

_SERVER_NOTE = "If it wants a key, enter that in the settings."


@dataclass
class Setup:
    """The dialogs that get the workbench ready. Each returns whether the person completed it."""

    app: ResilientApp
    context: Context
    model_setting: str = "model"
    """Which of the two models is being chosen: `model` or `judge_model`."""

    async def models_on_offer(self) -> list[str]:
        engine = self.context.engine
        offers = await available_models(engine.settings, engine.services.keys, engine.home)
        return [offer.model for offer in offers]

    async def choose_model(self) -> bool:
        engine = self.context.engine
        offers = await available_models(engine.settings, engine.services.keys, engine.home)
        usable = usable_providers(engine.settings, engine.services.keys)
        hosted = [provider for provider in usable if provider.key_variable]
        choices: list[tuple[str, str, Step]] = [
            *((offer.model, offer.note, partial(self._use, offer.model)) for offer in offers),
            *(
                (f"More from {provider.title}…", "its whole list", partial(self._browse, provider))
                for provider in hosted
            ),
            ("Enter a key…", _who_takes_keys(), self._enter_key),
            ("Use the embedded model…", "runs on this machine; no key", self._use_embedded),
            ("Use your own server…", "anything that speaks Chat Completions", self._use_server),
            ("Type a model's name…", "PROVIDER:NAME, or a GGUF file", self._type_name),
        ]
        note = "" if offers else "No key was found in the environment, and no running Ollama."
        options = [(label, detail) for label, detail, _ in choices]
        title = "Choose a model" if self.model_setting == "model" else "Choose the judge's model"
        choice = await self.app.ask(Pick(title, options, note))
        if choice is None:
            return False
        _, _, step = choices[choice]
        return await step()

    async def toggle_judge(self) -> None:
        """Nothing is saved unless the other judge can really be used."""
        engine, change = self.context.engine, self.context.change_settings
        settings, services = engine.settings, engine.services
        if services.route(settings).engine != "llm":
            change(judgment_engine="llm")
            return
        wanted = settings.changed(judgment_engine="jev")
        route = await asyncio.to_thread(services.route, wanted)
        if not route.missing_keys:
            change(judgment_engine="jev")
            return
        providers = [each for each in PROVIDERS if each.key_variable in route.missing_keys]
        options = [
            (f"Enter a key for {each.title}…", each.key_variable or "") for each in providers
        ]
        if substitute := substitute_for_jev(settings, services.keys.has):
            remark = f"answers and their evidence go to {substitute.title}"
            options.append((f"Use {substitute.title}'s decision model", remark))
        options.append(("Keep the LLM judge", ""))
        choice = await self.app.ask(Pick(f"{route.wanted} needs a key", options, route.note))
        if choice is None:
            return
        if choice < len(providers):
            if await self.ask_for_key(providers[choice]):
                change(judgment_engine="jev")
        elif substitute and choice == len(providers):
            change(jev_provider=substitute.name, judgment_engine="jev")
        elif settings.judgment_engine != "llm":
            change(judgment_engine="llm")

    async def download(self, spec: str) -> bool:
        home = self.context.engine.home
        size = await downloads.download_size(spec, home)
        note = f"{spec}\nfrom Hugging Face, into {labels.folder(home.models)}"
        if not await self.app.ask(Confirm(f"Download {byte_size(size)}?", note)):
            return False
        dialog = Downloading("Downloading", spec)
        fetching = asyncio.create_task(downloads.download(spec, home, dialog.advance))
        await self.app.push_screen(dialog, lambda _: _cancel(fetching))
        try:
            await asyncio.wait([fetching])
        finally:
            fetching.cancel()
        if dialog.is_current:
            dialog.dismiss()
        return not fetching.cancelled() and bool(fetching.result())

    async def review_rules(self) -> None:
        ledger = self.context.engine.ledger
        while rules := ledger.rules():
            options = [(rule_row(rule).text, "") for rule in rules]
            choice = await self.app.ask(Pick("Permission rules", options, "Enter revokes one."))
            if choice is None:
                return
            await self.context.write(ledger.revoke_rule, rules[choice].id)
        self.app.tell("There are no standing permission rules.")

    async def _use(self, model: str) -> bool:
        engine = self.context.engine
        try:
            engine.services.model(engine.settings.changed(model=model))
        except downloads.ModelMissing as missing:
            if not await self.download(missing.spec):
                return False
        self.context.change_settings(**{self.model_setting: model})
        return True

    async def _browse(self, provider: Provider) -> bool:
        engine = self.context.engine
        listed = await list_models(provider, engine.settings, engine.services.keys, engine.home)
        names = sorted(provider.model_name(model.model_id) for model in listed)
        if not names:
            raise UsageError(f"{provider.title} listed no models.")
        choice = await self.app.ask(Pick("Which model?", [(name, "") for name in names]))
        return choice is not None and await self._use(names[choice])

    async def _enter_key(self) -> bool:
        providers = _providers_with_keys()
        options = [(provider.name, provider.key_variable or "") for provider in providers]
        choice = await self.app.ask(Pick("Whose key?", options))
        if choice is None:
            return False
        provider = providers[choice]
        return (
            await self.ask_for_key(provider) and bool(provider.chat) and await self.choose_model()
        )

    async def ask_for_key(self, provider: Provider) -> bool:
        engine = self.context.engine
        key = await self.app.ask(Ask(f"Key for {provider.name}", "Paste it here.", secret=True))
        if not key:
            return False
        engine.redact.learn([key])
        place = await asyncio.to_thread(engine.services.keys.save, provider.name, key)
        where = "the system keyring" if place == "keyring" else "a file that only you can read"
        self.app.tell(f"The key is saved in {where}.")
        self.context.on_change()
        return True

    async def _use_embedded(self) -> bool:
        return await self._use(EMBEDDED.model_name(DEFAULT_CHAT_MODEL))

    async def _use_server(self) -> bool:
        """Nothing is saved until there is both an address and a model."""
        current, note = self.context.engine.settings, _SERVER_NOTE
        typed: str | None = current.base_url or "http://127.0.0.1:8080/v1"
        while typed := await self.app.ask(Ask("The server's address", note, typed or "")):
            try:
                settings = current.changed(base_url=typed)
            except UsageError as error:
                note = str(error)
                continue
            if settings.api_key != current.api_key:
                raise UsageError("api_key is set for another server. Change both in config.toml.")
            other = current.judge_model if self.model_setting == "model" else current.model
            is_shared = (other or "").startswith(COMPATIBLE.model_name(""))
            if is_shared and settings.base_url != current.base_url:
                raise UsageError(
                    f"{other} uses the server at {current.base_url}, and would move too. "
                    "Name a second server under [servers] in config.toml."
                )
            if name := await self._model_at(settings):
                model = {self.model_setting: COMPATIBLE.model_name(name)}
                self.context.change_settings(base_url=typed, **model)
            return bool(name)
        return False

    async def _model_at(self, settings: Settings) -> str | None:
        engine = self.context.engine
        if names := await served_models(COMPATIBLE, settings, engine.services.keys, engine.home):
            choice = await self.app.ask(Pick("Which model?", [(name, "") for name in names]))
            return None if choice is None else names[choice]
        note = "The server listed no models. It may be off, or want a key."
        return await self.app.ask(Ask("The model's name on that server", note))

    async def _type_name(self) -> bool:
        note = "Such as ollama:qwen3, or the path of a .gguf file."
        typed = await self.app.ask(Ask("The model's name", note))
        name = (typed or "").strip()
        if not name:
            return False
        if name.lower().endswith(".gguf") and ":" not in name:
            path = typed_path(name, self.context.workspace)
            # If there is no such file, it may be a Hugging Face OWNER/REPO/FILE.
            name = EMBEDDED.model_name(str(path) if path.exists() else name)
        return await self._use(name)


def _providers_with_keys() -> list[Provider]:
    return [provider for provider in PROVIDERS if provider.key_variable]


def _who_takes_keys() -> str:
    return f"{', '.join(provider.title for provider in _providers_with_keys()[:3])} and others"


def _cancel(task: asyncio.Task[Path]) -> None:
    task.cancel()
