"""What every judge does: answer typed questions about a state, and account for the call."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from engine.base.errors import ContextOverflow, GeodeError, ModelError, RateLimited
from engine.judging.admission import NotAdmitted
from engine.judging.contracts import Answer, Questions
from engine.records.model import Image
from engine.records.usage import Usage

JudgedState = Mapping[str, Any]


@dataclass
class Judgment:
    """One exchange with a judge. Either `answers` has every question's answer, or `error` a cause.

    The rest is filled in as far as the exchange got, so a refused reply keeps its usage.
    """

    answers: dict[str, Answer] = field(default_factory=dict)
    marks: object = None
    """What the judge said of each statement, as it came, for `check_claims`."""
    error: str = ""
    details_error: str = ""
    """Why a second call, for the details of a verdict, brought none."""
    invalid: bool = False
    """A reply came and was not admitted, as opposed to an outage."""
    too_long: bool = False
    rate_limited: RateLimited | None = None
    judge_input: str = ""
    raw_reply: str = ""
    served_model: str = ""
    seconds: float = 0.0
    usage: Usage = field(default_factory=Usage)


class Judge(ABC):
    """Answers typed questions about a JSON state. Subclass it to bring your own."""

    name: str
    route: str
    timeout: float = 180.0

    @abstractmethod
    async def capacity(self) -> int:
        """How many tokens of state fit, by `estimate_tokens`."""

    async def ask(
        self, state: JudgedState, questions: Questions, images: Sequence[Image] = ()
    ) -> Judgment:
        """Put questions to the judge. A failure is reported in the judgment, never raised."""
        judgment = Judgment()
        started = time.perf_counter()
        try:
            async with asyncio.timeout(self.timeout):
                judgment.answers = await self.exchange(state, questions, images, judgment)
        except TimeoutError:
            judgment.error = f"The judge did not answer within {self.timeout:g} s."
        except NotAdmitted as refusal:
            judgment.error = f"The judge's reply was not admitted: {refusal}."
            judgment.invalid = True
        except GeodeError as error:
            judgment.error = str(error)
            judgment.raw_reply = error.body if isinstance(error, ModelError) else ""
            judgment.too_long = isinstance(error, ContextOverflow)
            judgment.rate_limited = error if isinstance(error, RateLimited) else None
        except Exception as error:  # noqa: BLE001 - a caller's own judge may raise anything
            judgment.error = f"The judge failed: {type(error).__name__}: {error}"
        judgment.seconds = time.perf_counter() - started
        return judgment

    @abstractmethod
    async def exchange(
        self, state: JudgedState, questions: Questions, images: Sequence[Image], record: Judgment
    ) -> dict[str, Answer]:
        """Make the call and admit its reply, noting in `record` what was sent and received."""


@dataclass(frozen=True)
class Cascade:
    """Two judges in turn.

    A decision model's verdict stands if `stands` accepts its table; else `llm` decides.
    """

    stands: Callable[[Mapping[str, float]], bool]
    llm: Judge
