"""Tells a note that lays down a rule from one that only remarks on a task. English only."""

import re

LONGEST_READ = 2000

_SENTENCE = re.compile(r"[^.!?\n]+[.!?]*")
_CLAUSE_END = re.compile(r"[,;:—–(]|\s-\s|\b(?:and|but|so)\b")
_POLITE = r"\W*(?:(?:please|also|just|then|remember to|make sure (?:to|you))\W+)*"
_WHO_MUST = r"(?:(?:we|i)\s+|.*\b(?:should|must|(?:you|need|needs|have|has) to)\s+)"
_ALWAYS_OR_NEVER = re.compile(
    rf"{_POLITE}{_WHO_MUST}?(?:always|never|(?:don['’]?t|do not) ever)\W+(\w+)"
)
_AHEAD = r"(?:in (?:the )?future|next time|as a rule|by default)"
_LOOKS_AHEAD = re.compile(rf"{_POLITE}{_AHEAD}\b|.*\b(?:from now on|going forward)\b")
_ORDER_FOR_GOOD = re.compile(
    rf"{_POLITE}(?:use|avoid|keep|write|spell|cite|answer|reply|format|round|sign|run|add|put|ask"
    rf"|include|show|check|do|don['’]?t)\b.*\b(?:always|(?:every|each) time|{_AHEAD})\W*$"
)
# After "always" or "never", these show a complaint or a report: "never mind", "we never got it".
_NO_ORDER = {
    *("mind", "the", "a", "an", "this", "that", "so", "too", "wrong", "have", "has", "had", "was"),
    *("were", "been", "did", "done", "said", "saw", "seen", "heard", "got", "sent", "paid", "met"),
    *("meant", "told", "thought", "knew", "made", "gave", "wrote", "ran", "forget", "get", "find"),
}
_PAST_OR_ONGOING = re.compile(r"(?!embed|shred)\w{2,}[^e]ed|used|agreed|\w{3,}ing|\w+[^su]s")


def states_a_rule(note: str) -> bool:
    """True of "Never use tables", and not of "You never ran the tests" or "Use a table".

    When in doubt it is False: a rule that is missed can be pinned, while a remark that is taken
    for a rule misleads every later task.
    """
    sentences = _SENTENCE.findall(note[:LONGEST_READ].lower())
    return any(_is_rule(sentence) for sentence in sentences if not sentence.endswith("?"))


def _is_rule(sentence: str) -> bool:
    clauses = _CLAUSE_END.split(sentence)
    return bool(_ORDER_FOR_GOOD.match(sentence)) or any(map(_is_rule_clause, clauses))


def _is_rule_clause(clause: str) -> bool:
    if found := _ALWAYS_OR_NEVER.match(clause):
        verb = found[1]
        is_demanded = re.search(r"\b(should|must|to) (always|never) (have (an?|the)|get)\b", clause)
        return bool(is_demanded) or not (verb in _NO_ORDER or _PAST_OR_ONGOING.fullmatch(verb))
    return bool(_LOOKS_AHEAD.match(clause) or _ORDER_FOR_GOOD.match(clause))
