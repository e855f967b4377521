"""The typed settings: flags beat the environment, which beats `config.toml`."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from engine.base.errors import UsageError
from engine.base.files import storing, write_private
from engine.base.home import Home
from engine.base.redaction import is_secret_variable
from engine.config.headers import check_headers, headers_in_variable, secrets_in_headers
from engine.config.providers import (
    PROVIDERS,
    Provider,
    chat_provider_names,
    decision_provider_names,
    find_provider,
    own_chat_api,
    parse_model_name,
)

VARIABLE_PREFIX = "GEODE_TUI_"


def _check_model(value: str, earlier: ValidationInfo) -> str:
    provider, _, name = value.partition(":")
    model = f"{provider.strip().lower()}:{name.strip()}"
    providers = _with_own_servers(earlier.data.get("servers", {}))
    if parse_model_name(model, providers) is None:
        names = ", ".join(chat_provider_names(providers))
        raise ValueError(f"write PROVIDER:NAME, where PROVIDER is one of {names}")
    return model


def _with_own_servers(servers: Mapping[str, "OwnServer"]) -> list[Provider]:
    return [*PROVIDERS, *(server.as_provider(name) for name, server in servers.items())]


def _check_server_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        raise ValueError("name a server with small letters, digits, - and _")
    if find_provider(name):
        raise ValueError(f"{name} is a built-in provider, so give the server another name")
    return name


def _check_built_in(name: str) -> str:
    if find_provider(name) is None:
        raise ValueError("name a built-in provider; a server of your own has its own `headers`")
    return name


def _check_jev_provider(value: str) -> str:
    if value not in ("auto", *decision_provider_names()):
        raise ValueError(f"write one of auto, {', '.join(decision_provider_names())}")
    return value


def _describe_jev_provider() -> str:
    *others, last = (f"`{name}`" for name in ("auto", *decision_provider_names()))
    return f"Who serves the decision model: {', '.join(others)} or {last}."


def _check_url(value: str) -> str:
    if not value.lower().startswith(("http://", "https://")):
        raise ValueError("write a URL that starts with http:// or https://")
    if "@" in urlsplit(value).netloc:
        raise ValueError("a URL is stored and shown, so give its password as the key instead")
    return value.rstrip("/")


def _check_folder(value: str) -> str:
    if not value.startswith(("/", "~")):
        raise ValueError("write each folder from / or ~")
    return value


ModelName = Annotated[str, AfterValidator(_check_model)]
Url = Annotated[str, AfterValidator(_check_url)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Headers = Annotated[dict[str, str], AfterValidator(check_headers)]
ReasoningEffort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
CommaSeparated = BeforeValidator(
    lambda value: value.split(",") if isinstance(value, str) else value
)
ReviewPolicy = Literal["changes", "always", "failures"]


class _TomlTable(BaseModel):
    """A table of `config.toml`: immutable, and strict about unknown names."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        str_strip_whitespace=True,
        allow_inf_nan=False,
        defer_build=True,
        hide_input_in_errors=True,
    )


class Price(_TomlTable):
    """A model's price, in dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached: float | None = Field(None, ge=0)


class HookCommands(_TomlTable):
    """The user's shell commands for each step around the verdict."""

    before_verdict: Annotated[tuple[str, ...], OneOrMore] = ()
    post_verify: Annotated[tuple[str, ...], OneOrMore] = ()
    stop: Annotated[tuple[str, ...], OneOrMore] = ()


class OwnServer(_TomlTable):
    """A model server that the user has named, such as a deployment on Azure."""

    base_url: Url
    protocol: Literal["chat_completions", "responses", "messages", "ollama"] = "chat_completions"
    api_key: str | None = Field(None, repr=False)
    key_variable: str | None = Field(None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The environment variable that has its key, in place of `api_key`."""
    headers: Headers = Field({}, repr=False)
    context_window: int | None = Field(None, ge=1024)
    vision: bool | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> "OwnServer":
        if self.api_key and self.key_variable:
            raise ValueError("give api_key or key_variable, not both")
        if urlsplit(self.base_url).query:
            raise ValueError("a base_url has no ?query; Azure's ends in /openai/v1")
        return self

    @property
    def key(self) -> str | None:
        return self.api_key or os.environ.get(self.key_variable or "", "").strip() or None

    def as_provider(self, name: str) -> Provider:
        return Provider(
            name,
            f"the server {name}",
            base_url=self.base_url,
            key_place=self.key_variable or f"api_key in [servers.{name}]",
            chat=own_chat_api(self.protocol),
            if_unreachable=f"Start it, or check base_url in [servers.{name}].",
        )


class McpServer(_TomlTable):
    """How to reach one MCP server: a command to start, or a URL."""

    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = Field({}, repr=False)
    url: Url | None = None
    headers: Headers = Field({}, repr=False)
    roots: bool = False
    """Whether to tell it the run's workspace. Some servers then drop the folders in `args`."""

    @model_validator(mode="after")
    def _has_one_transport(self) -> "McpServer":
        if (self.command is None) == (self.url is None):
            raise ValueError("give either command or url")
        return self

    def __hash__(self) -> int:
        """Connections are shared by their settings, and pydantic cannot hash a dict field."""
        return hash((self.command, self.args, self.url))

    @property
    def has_own_authorization(self) -> bool:
        return any(name.lower() == "authorization" for name in self.headers)

    @property
    def secrets(self) -> list[str]:
        in_variables = [
            value.removeprefix("Bearer ")
            for name, value in self.env.items()
            if is_secret_variable(name, value)
        ]
        return [*in_variables, *secrets_in_headers(self.headers)]


class Settings(_TomlTable):
    """Every setting. docs/reference/settings.md is written from the descriptions here."""

    # It comes first because a model's name is checked against it.
    servers: dict[Annotated[str, AfterValidator(_check_server_name)], OwnServer] = Field(
        {}, description="Model servers of your own, by the name to write as `PROVIDER`."
    )
    model: ModelName | None = Field(None, description="The agent's model, as `PROVIDER:NAME`.")
    judge_model: ModelName | None = Field(
        None, description="The LLM judge's model. Unset, it is `model`."
    )
    base_url: Url | None = Field(
        None, description="The Chat Completions server of `compatible`, ending in `/v1`."
    )
    api_key: str | None = Field(
        None, repr=False, description="The key for `base_url`, if it needs one."
    )
    context_window: int | None = Field(
        None, ge=1024, description="Tokens that the models take. Unset, it is looked up."
    )
    vision: bool | None = Field(
        None, description="Whether the models take images. Unset, it follows the provider."
    )
    reasoning_effort: Annotated[ReasoningEffort | None, AnyCase] = Field(
        None,
        description="How hard `model` thinks: `none`, `minimal`, `low`, `medium`, `high`, `xhigh` "
        "or `max`. Unset, the provider decides.",
    )
    judge_reasoning_effort: Annotated[ReasoningEffort | None, AnyCase] = Field(
        None,
        description="The same for the LLM judge. Unset, it is `reasoning_effort` unless "
        "`judge_model` is set.",
    )
    reasoning_summaries: bool = Field(
        False, description="Whether to ask OpenAI and Anthropic to summarise their reasoning."
    )
    model_timeout: float = Field(
        300, gt=0, description="Seconds that a chat model may stay silent."
    )

    judgment_engine: Annotated[Literal["llm", "jev", "cascade"], AnyCase] = Field(
        "llm", description="Who judges: `llm`, `jev` or `cascade`."
    )
    jev_provider: Annotated[str, AnyCase, AfterValidator(_check_jev_provider)] = Field(
        "auto", description=_describe_jev_provider()
    )
    jev_version: str = Field(
        "1.13.0", pattern=r"^\d+\.\d+\.\d+$", description="The version that Jev is pinned to."
    )
    jev_base_url: Url | None = Field(
        None, description="The server of `local`. Unset, the embedded llama.cpp serves it."
    )
    jev_model: str | None = Field(
        None, description="The decision model of `local`: its name, GGUF path or `REPO/FILE`."
    )
    jev_api_key: str | None = Field(
        None, repr=False, description="The key for `jev_base_url`, if it needs one."
    )
    jev_context_window: int = Field(
        8192, ge=512, description="Tokens that the `local` decision model takes."
    )
    jev_tolerance: float = Field(
        1e-5, ge=0, le=0.05, description="How far from 1 a `local` model's table may sum."
    )
    judge_timeout: float = Field(180, gt=0, description="Seconds that a verdict may take.")
    reflection: Annotated[Literal["auto", "background", "wait", "off"], AnyCase] = Field(
        "auto", description="When to reflect: `auto`, `background`, `wait` or `off`."
    )
    review: Annotated[ReviewPolicy | None, AnyCase] = Field(
        None,
        description="What waits for you: `changes`, `always` or `failures`. Unset, it is "
        "`changes`, or `always` when an embedded chat model judges.",
    )

    learning: bool = Field(True, description="Whether your reviews become cases for later tasks.")
    learning_method: str = Field(
        "lessons", description="How cases are chosen: a method's name, or `FILE.py:CLASS`."
    )

    max_steps: int = Field(50, gt=0, description="Rounds of the agent in a run.")
    max_cost: float = Field(5.0, gt=0, description="Dollars for a run, judge included.")
    max_time: float = Field(3600, gt=0, description="Seconds of work in a run.")
    max_repeats: int = Field(
        4, gt=0, description="Times that one call may repeat while the draft stays the same."
    )
    max_parallel: int = Field(8, gt=0, description="Runs at once in one process; the rest queue.")
    shell_timeout: float = Field(120, gt=0, description="Seconds for a command.")
    sandbox: Annotated[Literal["auto", "copy", "ask"], AnyCase] = Field(
        "auto",
        description="How commands run: `auto`, `copy` (never an overlay mount) or `ask` "
        "(no sandbox, a question before each).",
    )
    shell_variables: Annotated[tuple[str, ...], CommaSeparated] = Field(
        (), description="Names of more variables that commands get, even if they hold secrets."
    )
    readable_folders: Annotated[
        tuple[Annotated[str, AfterValidator(_check_folder)], ...], CommaSeparated
    ] = Field((), description="Folders outside the workspace that tools and commands may read.")
    web_contact: str | None = Field(
        None,
        pattern=r"^[ -~]{1,200}$",
        description="An email address or URL that `fetch_url` gives every site, as Wikimedia asks.",
    )
    theme: str = Field("geode-dark", description="The workbench's theme.")

    hooks: HookCommands = Field(
        default_factory=HookCommands, description="Commands around the verdict."
    )
    mcp: dict[str, McpServer] = Field({}, description="MCP servers by name.")
    headers: dict[Annotated[str, AfterValidator(_check_built_in)], Headers] = Field(
        {}, repr=False, description="Extra HTTP headers, by the provider that gets them."
    )
    prices: dict[str, Price] = Field({}, description="Prices by `PROVIDER:NAME`.")
    keys: dict[str, str] = Field({}, description="The workbench's keys by action.")

    @property
    def providers(self) -> list[Provider]:
        """The built-in providers, and after them the user's own servers."""
        return _with_own_servers(self.servers)

    @property
    def secrets(self) -> list[str | None]:
        """The secret values among the settings, and in the variables that they name."""
        servers = self.servers.values()
        headers = [
            *self.headers.values(),
            *(server.headers for server in servers),
            *(headers_in_variable(provider.headers_variable) for provider in PROVIDERS),
        ]
        return [
            *(getattr(self, p.key_setting) for p in PROVIDERS if p.key_setting),
            *(server.key for server in servers),
            *(secret for table in headers for secret in secrets_in_headers(table)),
            *(secret for server in self.mcp.values() for secret in server.secrets),
        ]

    @classmethod
    def load(cls, home: Home | None = None, **flags: Any) -> "Settings":
        home = home or Home.default()
        return cls.layered(home, home.read_config(), flags)

    @classmethod
    def layered(
        cls, home: Home, in_file: Mapping[str, Any], flags: Mapping[str, Any]
    ) -> "Settings":
        """What the file holds, under the environment, under the flags."""
        variables = settings_in_environment()
        origins = {
            **dict.fromkeys(in_file, f" in {home.config}"),
            **{name: f" in {VARIABLE_PREFIX}{name.upper()}" for name in variables},
            **dict.fromkeys(flags, ""),
        }
        return _validate(_layered(_layered(in_file, variables), flags), origins)

    def changed(self, **values: Any) -> "Settings":
        """A copy with other values, validated like any other."""
        if not values:
            return self
        current = {name: getattr(self, name) for name in self.model_fields_set}
        return _validate(_layered(current, values), origins={})


def settings_in_environment() -> dict[str, str]:
    return {
        name: value
        for name in Settings.model_fields
        if (value := os.environ.get(VARIABLE_PREFIX + name.upper(), "").strip())
    }


def save_settings(home: Home, **values: Any) -> None:
    """Write values to `config.toml`, keeping the rest and its comments. None removes a value."""
    import tomlkit

    home.read_config()  # raises a clear error if the file cannot be read
    path = home.config.resolve()  # if it is a symbolic link, write to its target and keep it
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    for name, value in values.items():
        if value is None:
            document.pop(name, None)
        else:
            document[name] = value
    with storing(path.parent):
        write_private(path, tomlkit.dumps(document).encode())


def _layered(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    """Merge two sources of settings; `upper` wins.

    If `upper` names another server, the key and the headers that `lower` gave for the first one
    are dropped.
    """
    merged = {**lower, **upper}
    for provider in PROVIDERS:
        url, key = provider.url_setting, provider.key_setting
        if not (url and key and lower.get(url)):
            continue
        if _scheme_and_host(merged[url]) == _scheme_and_host(lower[url]):
            continue
        if key not in upper:
            merged.pop(key, None)
        if "headers" not in upper and isinstance(merged.get("headers"), dict):
            merged["headers"] = {n: h for n, h in merged["headers"].items() if n != provider.name}
    return merged


def _scheme_and_host(url: object) -> list[str]:
    return str(url).strip().lower().split("/")[:3]


def _validate(values: Mapping[str, Any], origins: Mapping[str, str]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
    name = ".".join(str(part) for part in problem["loc"] if part != "[key]")
    origin = origins.get(str(problem["loc"][0]), "")
    if problem["type"] == "extra_forbidden":
        near = get_close_matches(name.lower(), list(Settings.model_fields), n=1)
        hint = f" Did you mean {near[0]}?" if near else ""
        raise UsageError(f"Unknown setting {name}{origin}.{hint}")
    # The value is left out of the message, since it may be a key.
    cause = problem["msg"].removeprefix("Value error, ")
    raise UsageError(f"Bad value for {name}{origin}: {cause[0].lower()}{cause[1:]}.")
