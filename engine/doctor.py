"""Checks that everything a run needs is in order, and says how to mend what is not."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from engine.base.errors import GeodeError
from engine.base.text import count
from engine.core import Engine
from engine.judging.contracts import Noul
from engine.records.model import ModelRequest, UserMessage
from engine.records.runs import Status
from engine.records.spending_cap import TOKENS_A_DOLLAR
from engine.workspace.sandbox import probe

SMALLEST_USEFUL_WINDOW = 8192


@dataclass(frozen=True)
class Finding:
    """The result of one of the doctor's checks."""

    subject: str
    state: Literal["ok", "warning", "problem"]
    detail: str
    """What is in effect; for anything but `ok`, the cause and the remedy."""


async def examine(engine: Engine) -> AsyncIterator[Finding]:
    """The model and the judge each get one tiny real call, since nothing less proves a key."""
    checks: dict[str, Callable[[Engine], Awaitable[Finding]]] = {
        "model": _model,
        "judge": _judge,
        "sandbox": _sandbox,
        "ledger": _ledger,
        **({"mcp": _mcp} if engine.settings.mcp else {}),
    }
    for subject, check in checks.items():
        try:
            finding = await check(engine)
        except GeodeError as error:
            finding = Finding(subject, "problem", str(error))
        yield Finding(subject, finding.state, engine.redact(finding.detail))


async def _model(engine: Engine) -> Finding:
    model = engine.services.model(engine.settings)
    await model.prepare()
    if not model.takes_tools:
        remedy = "Choose a model that can call tools."
        return Finding("model", "problem", f"{model.name} takes no tools. {remedy}")
    request = ModelRequest("Be brief.", [UserMessage("Say OK.")])
    patience = engine.settings.model_timeout
    try:
        reply = await asyncio.wait_for(model.complete(request, lambda _: None), patience)
    except TimeoutError:
        return Finding("model", "problem", f"{model.name} did not finish within {patience:g} s.")
    detail = f"{model.name} answers, with a context of {model.context_window:,} tokens."
    if model.context_window < SMALLEST_USEFUL_WINDOW:
        remedy = (
            f"A task and its evidence need at least {SMALLEST_USEFUL_WINDOW:,}; "
            "raise context_window, or choose another model."
        )
        return Finding("model", "problem", f"{detail} {remedy}")
    if reply.usage.cost is None:
        tokens = engine.settings.max_cost * TOKENS_A_DOLLAR
        remedy = (
            f"Its price is unknown, so max_cost stops a run at {tokens:,.0f} tokens; "
            "add it under [prices], as 0 if it is free."
        )
        return Finding("model", "warning", f"{detail} {remedy}")
    return Finding("model", "ok", detail)


async def _judge(engine: Engine) -> Finding:
    services, settings = engine.services, engine.settings
    route = services.route(settings)
    question = {"even": Noul("Is `number` even?")}
    judgment = await services.judge(settings).ask({"number": 4}, question)
    if judgment.error:
        return Finding("judge", "problem", f"{route.description}: {judgment.error}")
    detail = f"{route.description} answers; review is {services.review_policy(settings)}."
    return Finding("judge", "warning" if route.note else "ok", f"{detail} {route.note}".strip())


async def _sandbox(engine: Engine) -> Finding:
    sandbox = await probe(engine.settings.sandbox)
    detail = f"{sandbox.summary} {sandbox.remedy}".strip()
    return Finding("sandbox", "ok" if sandbox.available else "warning", detail)


async def _ledger(engine: Engine) -> Finding:
    ledger, path = engine.ledger, engine.home.ledger
    if damage := ledger.find_damage():
        remedy = "Restore it from a backup, or salvage it with sqlite3's .recover."
        return Finding("ledger", "problem", f"{path} is damaged ({damage}). {remedy}")
    if stuck := [ledger.run(run_id) for run_id in ledger.transfers()]:
        remedy = f"Make {stuck[0].workspace} present and writable, and it will be taken back."
        return Finding("ledger", "problem", f"Run {stuck[0].id} is half written. {remedy}")
    runs, waiting = ledger.count(tuple(Status)), ledger.review_queue_size()
    return Finding("ledger", "ok", f"{path} has {count(runs, 'run')}; {waiting} for you to review.")


async def _mcp(engine: Engine) -> Finding:
    servers = engine.services.mcp(engine.settings)
    tools = await servers.tools()
    if servers.problems:
        return Finding("mcp", "problem", " ".join(servers.problems))
    return Finding(
        "mcp", "ok", f"{count(len(tools), 'tool')} from {', '.join(engine.settings.mcp)}."
    )
