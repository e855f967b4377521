"""The table of providers. To add one that speaks a known protocol, add a row to `PROVIDERS`.

Settings, keys, flags, adapters, judges and the first-run setup all read this table. The command
line loads it at every start, so it imports only what is already loaded by then.
"""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

DEFAULT_CHAT_MODEL = "unsloth/Qwen3.5-4B-GGUF/Qwen3.5-4B-Q4_K_M.gguf"
DEFAULT_DECISION_MODEL = "ggml-org/Kev-4B-GGUF/Kev-4B-Q4_K_M.gguf"

JEV_CONTEXT_WINDOW = 32_000

ChatProtocol = Literal["chat_completions", "messages", "responses", "ollama", "embedded"]
DecisionProtocol = Literal["systemone", "openai_decisions"]


class ModelPattern(NamedTuple):
    """Some of a provider's models: those whose name starts with a match of `regex`, in any case."""

    regex: str

    def matches(self, model_id: str) -> bool:
        return re.match(self.regex, model_id, re.IGNORECASE) is not None


EVERY_MODEL = ModelPattern("")
NO_MODEL = ModelPattern("(?!)")


class ChatApi(NamedTuple):
    """How a provider serves chat models, and which of them need special treatment."""

    protocol: ChatProtocol
    suggested: tuple[tuple[str, str], ...] = ()
    """Models to offer to someone who has the key, each with a note. The best default is first."""
    lists_models: bool = False
    """Whether the model picker shows the server's whole list at once, as it is short."""
    price_list: str | None = None
    """The provider's id in genai-prices, which gives prices and context windows."""
    is_free: bool = False
    is_weak_judge: bool = False
    """Whether its models are so small that, with one as judge, every run waits for a person."""
    takes_images: ModelPattern = NO_MODEL
    takes_reply_limit: ModelPattern = NO_MODEL
    """Models that can write as much as our limit on a reply. Others may refuse to be sent it."""
    needs_cache_mark: ModelPattern = NO_MODEL
    """Models that cache a Chat Completions prompt only when asked."""
    needs_reasoning_field: ModelPattern = NO_MODEL
    """Models that refuse an earlier reply of their own that has no `reasoning_content`."""
    needs_thought_signature: ModelPattern = NO_MODEL
    """Models that refuse an earlier tool call that has no signature."""


class DecisionApi(NamedTuple):
    """How a provider serves a decision model. With no name here, `jev_model` names it."""

    protocol: DecisionProtocol
    jev_name: str | None = None
    """What it calls Jev, with `{version}` for 1.13.0 or `{series}` for 1.13."""
    model: str | None = None
    """The name of its one decision model, if that is not Jev."""
    context_window: int | None = None
    """Unset, it is the setting `jev_context_window`."""
    price_list: str | None = None
    """The id of its decision models in genai-prices."""

    @property
    def is_users_choice(self) -> bool:
        """Whether the user's settings describe the model, since they run it themselves."""
        return self.jev_name is None and self.model is None

    def pinned_name(self, version: str) -> str | None:
        """What to call that version of Jev. None if the model is not Jev."""
        if self.jev_name is None:
            return None
        return self.jev_name.format(version=version, series=version.rpartition(".")[0])


def jev_api(jev_name: str) -> DecisionApi:
    """Jev, at a provider that calls it `jev_name`."""
    return DecisionApi("systemone", jev_name, context_window=JEV_CONTEXT_WINDOW)


class Provider(NamedTuple):
    """One row of the table: where a provider is, where its key comes from, and what it serves."""

    name: str
    """As it is written in `PROVIDER:NAME` and in `jev_provider`."""
    title: str
    """As it is written in the middle of a sentence."""

    base_url: str | None = None
    url_variable: str | None = None
    """The environment variable that overrides `base_url`."""
    expand_url: Callable[[str], str] | None = None
    """Makes a whole URL of that variable's value, if it may be written in a shorter form."""
    url_setting: str | None = None
    """The setting that holds the address, for a server of the user's own."""

    key_variable: str | None = None
    """The environment variable of a key that is required. It can also be entered in the app."""
    key_domain: str | None = None
    """The domain to which an entered key may be sent. Unset, it is the host of `base_url`."""
    key_setting: str | None = None
    """The setting that holds an optional key, for a server of the user's own."""
    key_place: str | None = None
    """Where its key is written, for messages, if none of the above says so."""
    headers_variable: str | None = None
    """The environment variable of extra headers that the provider's own clients read."""

    chat: ChatApi | None = None
    decisions: DecisionApi | None = None

    if_unreachable: str = "Check the address and your connection."
    if_unknown_model: str = "Check the model's name."
    """`{model}` stands for the name of the chat model."""

    @property
    def serves_jev(self) -> bool:
        return self.decisions is not None and self.decisions.jev_name is not None

    def model_name(self, model_id: str) -> str:
        return f"{self.name}:{model_id}"


def _three_tiers(middle: str, strong: str, cheap: str) -> tuple[tuple[str, str], ...]:
    return (
        (middle, "capable, at a middling price"),
        (strong, "stronger and dearer"),
        (cheap, "fast and cheap"),
    )


def _expand_ollama_host(value: str) -> str:
    """Reads OLLAMA_HOST as Ollama does: the scheme, the host and the port are each optional."""
    value = value.rstrip("/").removesuffix("/v1")
    if "://" in value:
        return value
    address, slash, path = value.partition("/")
    if not address.partition(":")[0]:
        address = f"127.0.0.1{address}"
    has_port = ":" in address.rpartition("]")[2]  # an IPv6 host has colons inside its brackets
    if not has_port:
        address += ":11434"
    return f"http://{address}{slash}{path}"


_OPENAI_REASONING_MODELS = r"(gpt-(?![34]|oss)|o\d)(?!.*-chat)"
_SIGNING_GEMINI = ModelPattern(r"(.*/)?gemini-(?![12]\b)")


def own_chat_api(protocol: ChatProtocol) -> ChatApi:
    """The API of a server that the user names, which may serve any maker's models."""
    return ChatApi(
        protocol,
        lists_models=True,
        is_free=protocol == "ollama",
        takes_images=ModelPattern(r"(.*/)?(claude|gemini|gpt-4o|gpt-4\.1|gpt-(?![34]|oss)\d)"),
        needs_reasoning_field=ModelPattern("deepseek-"),
        needs_thought_signature=_SIGNING_GEMINI,
    )


# These three have names because the first-run setup and the embedded judge refer to them.
COMPATIBLE = Provider(
    "compatible",
    "the model server",
    url_setting="base_url",
    key_setting="api_key",
    chat=own_chat_api("chat_completions"),
    if_unreachable="Start it, or check base_url.",
)
EMBEDDED = Provider(
    "embedded",
    "the embedded model",
    chat=ChatApi("embedded", is_free=True, is_weak_judge=True),
    if_unreachable="It has stopped, perhaps for lack of memory; try again or take a smaller model.",
)
LOCAL = Provider(
    "local",
    "the decision model's server",
    url_setting="jev_base_url",
    key_setting="jev_api_key",
    decisions=DecisionApi("systemone"),
)

PROVIDERS = [
    Provider(
        "anthropic",
        "Anthropic",
        base_url="https://api.anthropic.com",
        url_variable="ANTHROPIC_BASE_URL",
        key_variable="ANTHROPIC_API_KEY",
        key_domain="anthropic.com",
        headers_variable="ANTHROPIC_CUSTOM_HEADERS",
        chat=ChatApi(
            "messages",
            suggested=_three_tiers("claude-sonnet-5-6", "claude-opus-5-6", "claude-haiku-5-5"),
            price_list="anthropic",
            takes_images=EVERY_MODEL,
        ),
    ),
    Provider(
        "openai",
        "OpenAI",
        base_url="https://api.openai.com/v1",
        url_variable="OPENAI_BASE_URL",
        key_variable="OPENAI_API_KEY",
        key_domain="openai.com",
        chat=ChatApi(
            "responses",
            suggested=_three_tiers("gpt-6.2-sol", "gpt-6.3-astra", "gpt-6-luna"),
            price_list="openai",
            takes_images=EVERY_MODEL,
            takes_reply_limit=ModelPattern(_OPENAI_REASONING_MODELS),
        ),
        decisions=DecisionApi(
            "openai_decisions",
            model="gpt-6-luna",
            context_window=1_050_000,
            price_list="openai-decisions",
        ),
    ),
    Provider(
        "typesafe",
        "TypeSafe",
        base_url="https://api.typesafe.ai",
        url_variable="TYPESAFE_BASE_URL",
        key_variable="TYPESAFE_API_KEY",
        key_domain="typesafe.ai",
        decisions=jev_api("jev-{version}"),
    ),
    Provider(
        "openrouter",
        "OpenRouter",
        base_url="https://openrouter.ai/api/v1",
        url_variable="OPENROUTER_BASE_URL",
        key_variable="OPENROUTER_API_KEY",
        key_domain="openrouter.ai",
        chat=ChatApi(
            "chat_completions",
            suggested=_three_tiers(
                "anthropic/claude-sonnet-5.6", "openai/gpt-6.3-astra", "openai/gpt-6-luna"
            ),
            price_list="openrouter",
            takes_images=ModelPattern(r"~?(anthropic/|google/gemini|openai/gpt-(?![34]|oss))"),
            takes_reply_limit=ModelPattern(
                rf"~?(openai/{_OPENAI_REASONING_MODELS}|anthropic/claude-(?!3)|google/gemini-3)"
            ),
            needs_cache_mark=ModelPattern(".*claude"),
        ),
        decisions=jev_api("typesafe/jev-{series}"),
    ),
    Provider(
        "gemini",
        "Gemini",
        base_url="https://generativelanguage.googleapis.com/v1beta/openai",
        url_variable="GEMINI_BASE_URL",
        key_variable="GEMINI_API_KEY",
        chat=ChatApi(
            "chat_completions",
            suggested=(("gemini-3.8-flash", "capable, at a middling price"),),
            price_list="google",
            takes_images=EVERY_MODEL,
            needs_thought_signature=_SIGNING_GEMINI,
        ),
    ),
    Provider(
        "deepseek",
        "DeepSeek",
        base_url="https://api.deepseek.com",
        url_variable="DEEPSEEK_BASE_URL",
        key_variable="DEEPSEEK_API_KEY",
        chat=ChatApi(
            "chat_completions",
            suggested=(
                ("deepseek-flash", "fast and cheap"),
                ("deepseek-v4-pro", "stronger and dearer"),
            ),
            price_list="deepseek",
            needs_reasoning_field=EVERY_MODEL,
        ),
    ),
    COMPATIBLE,
    Provider(
        "ollama",
        "Ollama",
        base_url="http://127.0.0.1:11434",
        url_variable="OLLAMA_HOST",
        expand_url=_expand_ollama_host,
        chat=ChatApi("ollama", lists_models=True, is_free=True),
        if_unreachable="Start it with `ollama serve`, or check OLLAMA_HOST.",
        if_unknown_model="Get it with `ollama pull {model}`.",
    ),
    EMBEDDED,
    LOCAL,
]
"""In order of preference, both in the model picker and for `jev_provider = auto`."""


class ChatModelName(NamedTuple):
    """A `PROVIDER:NAME`, taken apart."""

    provider: Provider
    api: ChatApi
    model_id: str


def parse_model_name(name: str, providers: Sequence[Provider] = PROVIDERS) -> ChatModelName | None:
    """None for a name that is no provider's, such as that of a model that a program brings.

    Pass `Settings.providers` to find the user's named servers too.
    """
    provider_name, _, model_id = name.partition(":")
    provider = find_provider(provider_name, providers)
    if provider is None or provider.chat is None or not model_id:
        return None
    return ChatModelName(provider, provider.chat, model_id)


def find_provider(name: str, providers: Sequence[Provider] = PROVIDERS) -> Provider | None:
    return next((provider for provider in providers if provider.name == name), None)


def chat_provider_names(providers: Sequence[Provider] = PROVIDERS) -> list[str]:
    return [provider.name for provider in providers if provider.chat]


def decision_provider_names() -> list[str]:
    return [provider.name for provider in PROVIDERS if provider.decisions]


def jev_names(version: str) -> set[str]:
    """What each provider calls that version of Jev."""
    names = (p.decisions.pinned_name(version) for p in PROVIDERS if p.decisions)
    return {name for name in names if name}


def key_variables() -> dict[str, str]:
    """The environment variable of each provider that requires a key, by the provider's name."""
    return {provider.name: provider.key_variable for provider in PROVIDERS if provider.key_variable}
