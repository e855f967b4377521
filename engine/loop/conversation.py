"""The messages that the model sees, kept within its context window.

Nothing is summarised by a model: what is cut is named, and `read_observation` brings it back.
"""

import json
from dataclasses import dataclass, replace

from engine.base.text import estimate_tokens
from engine.records.model import AssistantMessage, Message, ToolCall, ToolMessage, UserMessage

IMAGE_TOKENS = 1500
LONGEST_OLD_ARGUMENT = 200

_DROPPED = UserMessage(
    "[Earlier steps were removed to save room. read_observation(number) shows any earlier result.]"
)


def clip(text: str, limit: int, number: int) -> str:
    """The start and end of a long result, and where to find the rest."""
    if len(text) <= limit:
        return text
    start, end = text[: limit * 2 // 3], text[len(text) - limit // 3 :]
    line = start.count("\n") + 1
    return (
        f"{start}\n[… {len(text) - len(start) - len(end):,} characters left out. "
        f"read_observation(number={number}, line={line}) shows them …]\n{end}"
    )


@dataclass
class _Item:
    message: Message
    observation: int | None = None
    is_request: bool = False
    tokens: int = 0
    is_rules: bool = False

    def become(self, message: Message) -> None:
        self.message, self.tokens = message, _tokens(message)


class Conversation:
    """The messages of a thread, with a running count of their tokens."""

    def __init__(self) -> None:
        self._items: list[_Item] = []

    @property
    def messages(self) -> list[Message]:
        return [item.message for item in self._items]

    @property
    def tokens(self) -> int:
        return sum(item.tokens for item in self._items)

    def add(
        self, message: Message, *, observation: int | None = None, is_request: bool = False
    ) -> None:
        """`is_request` marks a person's words, which are never cut."""
        self._items.append(_Item(message, observation, is_request, _tokens(message)))

    def add_rules(self, message: UserMessage) -> None:
        """Rules hold for the whole thread, so they are never cut, and never need repeating."""
        if not any(item.is_rules and item.message == message for item in self._items):
            self._items.append(_Item(message, tokens=_tokens(message), is_rules=True))

    def start_next_run(self) -> None:
        """What the person wrote in earlier runs of the thread may now be cut like the rest."""
        for item in self._items:
            item.is_request = False

    def compact(self, target: int) -> None:
        """Shrink to `target` tokens if that can be done, giving up the least useful text first."""
        rounds = [i for i, item in enumerate(self._items) if _is_assistant(item)]
        last_round = rounds[-1] if rounds else 0
        old, latest = self._items[:last_round], self._items[last_round:]
        excess = self.tokens - target
        for item in old:
            if excess > 0:
                before = item.tokens
                item.become(_abridged(item))
                excess -= before - item.tokens
        if excess > 0:
            self._items = _drop_oldest(old, excess) + latest
        while self.tokens > target and _halve_largest(latest):
            pass


def _is_assistant(item: _Item) -> bool:
    return isinstance(item.message, AssistantMessage)


def _tokens(message: Message) -> int:
    tokens = estimate_tokens(message.text) + 8
    if isinstance(message, AssistantMessage):
        tokens += sum(estimate_tokens(call.arguments) + 16 for call in message.calls)
        return tokens + (len(json.dumps(message.reasoning)) // 5 if message.reasoning else 0)
    return tokens + IMAGE_TOKENS * len(message.images)


def _abridged(item: _Item) -> Message:
    message = item.message
    if isinstance(message, AssistantMessage):
        return replace(message, calls=tuple(map(_abridged_call, message.calls)))
    if item.observation is None or item.tokens < 80:
        return message
    stub = f"[Removed to save room. read_observation(number={item.observation}) shows it again.]"
    return replace(message, text=stub, images=())


def _abridged_call(call: ToolCall) -> ToolCall:
    if len(call.arguments) <= 2 * LONGEST_OLD_ARGUMENT:
        return call
    return replace(call, arguments=json.dumps({"cut": call.arguments[:LONGEST_OLD_ARGUMENT]}))


def _drop_oldest(items: list[_Item], excess: int) -> list[_Item]:
    """A call and its results go together, since servers refuse one without the other."""
    kept: list[_Item] = []
    dropping = False
    for item in items:
        if not isinstance(item.message, ToolMessage):
            dropping = excess > 0 and not (item.is_request or item.is_rules)
        if not dropping:
            kept.append(item)
            continue
        excess -= item.tokens
        if not kept or kept[-1].message is not _DROPPED:
            kept.append(_Item(_DROPPED, tokens=_tokens(_DROPPED)))
            excess += kept[-1].tokens
    return kept


def _halve_largest(items: list[_Item]) -> bool:
    for item in sorted(items, key=lambda item: -item.tokens):
        before, text = item.tokens, item.message.text
        if item.observation is not None and len(text) > 600:
            item.become(replace(item.message, text=clip(text, len(text) // 2, item.observation)))
        elif _is_assistant(item):
            item.become(_abridged(item))
        if item.tokens < before:
            return True
    return False
