"""Recognises a typed message that is really a decision, such as "y" or "looks good, approve"."""

import re
from typing import Literal

TypedDecision = Literal["agree", "always", "refuse"]

_PHRASES: dict[TypedDecision, str] = {
    "always": r"always(?: allow)?|allow always",
    "agree": (
        r"y|yes|yep|yeah|ok|okay|sure|approved?|accept(?:ed)?|allow|apply|lgtm|👍|go ahead"
        r"|(?:looks|sounds|all) (?:good|great|fine|right)|ship it|do it|perfect"
    ),
    "refuse": r"n|no|nope|deny|denied|reject(?:ed)?|refuse|discard",
}
_FILLER = r"i|it|this|that|the|changes?|once|please|thanks|thank you|to me|and|good|great|fine|nice"
_LONGEST = 80


def typed_decision(text: str) -> TypedDecision | None:
    """None if it says anything more, as "ok, but rename it" does."""
    if len(text) > _LONGEST or "?" in text:
        return None
    words = " ".join(re.findall(r"\w+|👍", text.lower()))
    for decision, phrases in _PHRASES.items():
        deciding = rf"(?<!\S)(?:{phrases})(?!\S)"
        rest = re.sub(rf"{deciding}|\b(?:{_FILLER})\b", "", words)
        if re.search(deciding, words) and not rest.strip():
            return decision
    return None
