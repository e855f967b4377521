"""What RAG and Lessons put in the prompt: python -m benchmarks.learning_context [FIRST LAST]

These are context measures, not benchmark scores: no model takes part. One simulated agent, which
reads no context, serves each generated scenario, and both methods learn from the same episodes.
Lessons was tuned on seeds 0 to 9, so the default seeds are 2000 to 2049.
"""

import json
import sys
from collections import Counter, defaultdict
from random import Random

from engine.base.text import estimate_tokens
from engine.lab.serve_learn.drift import APPROVE, REFUSALS, generate
from engine.learning import RAG, EpisodeResult, Lessons
from engine.learning.record import EpisodeStep, write_record

SLIP = 0.05
REUSE = 0.75
LUCK = 0.25


def right_answer(problem):
    [action] = problem.evaluator.actions
    return action.name, action.kwargs.get("reason")


class Agent:
    """Follows the manuals, apart from slips. On a secret rule it mostly repeats what last worked,
    and after a failure it guesses."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.belief = defaultdict(lambda: APPROVE)

    def decide(self, problem):
        family, right, chance = problem.evaluator.family, right_answer(problem), self.random.random
        if family == "manual":
            return self.random.choice([APPROVE, *REFUSALS]) if chance() < SLIP else right
        if (belief := self.belief[family]) is None:
            answer = right if chance() < LUCK else self.random.choice([APPROVE, *REFUSALS])
        else:
            answer = belief if chance() < REUSE else APPROVE
        if answer in (right, belief):
            self.belief[family] = answer if answer == right else None
        return answer


def serve(scenario, problem, answer):
    """The shortest careful episode: look the case up, decide it, finish. It has no reasoning."""
    bank, (tool, reason) = scenario.bank(problem), answer
    case_id = problem.evaluator.metadata.case_id
    case = json.loads(bank.get_case_details(case_id))
    calls = [(f"get_{key[:-3]}_details", {key: case[key]}) for key in case if key.endswith("_id")]
    calls.append((tool, {"case_id": case_id} | ({"reason": reason} if reason else {})))
    steps = [
        EpisodeStep("tool", name, arguments, bank.call(name, arguments).text)
        for name, arguments in calls
    ]
    reward = float(answer == right_answer(problem))
    record = write_record(problem.instruction, [*steps, EpisodeStep("finish", "finish")], reward)
    return EpisodeResult(problem.task_id, problem.instruction, problem.timestamp, reward, record)


def measure(method, problem, successes, in_force):
    """`successes` has the rule and the answer of each rewarded episode, by its timestamp."""
    task, family = problem.public(), problem.evaluator.family
    shown = method.row_extra(task, "test", problem.window)["retrieved_timestamps"]
    held = [successes[timestamp] for timestamp in shown if timestamp in successes]
    wanted = (family, right_answer(problem))
    findable = problem.category == "hidden" and wanted in successes.values()
    return Counter(
        tasks=1,
        tokens=estimate_tokens(method.context(task, "test", problem.window)),
        hidden=problem.category == "hidden",
        hidden_missed=problem.category == "hidden" and wanted not in held,
        findable=findable,
        missed=findable and wanted not in held,
        not_first=findable and held[:1] != [wanted],
        on_a_rule=family != "manual",
        stale=family != "manual" and any(in_force.get(rule, a) != a for rule, a in held[:1]),
    )


def run(seed, serving=72):
    scenario, agent, methods = generate(seed, serving), Agent(seed), [RAG(), Lessons()]
    successes, totals = {}, {method.name: Counter() for method in methods}
    for window in range(len(scenario.windows)):
        served = scenario.select("serving", window)
        for start in range(0, serving, 12):
            block = served[start : start + 12]
            results = [serve(scenario, problem, agent.decide(problem)) for problem in block]
            for problem, result in zip(block, results, strict=True):
                if result.reward:
                    successes[result.timestamp] = problem.evaluator.family, right_answer(problem)
            for method in methods:
                method.update(results)
        in_force = {problem.evaluator.family: right_answer(problem) for problem in served}
        del in_force["manual"]
        for problem in scenario.select("test", window):
            for method in methods:
                totals[method.name].update(measure(method, problem, successes, in_force))
    return totals


def compare(seeds, serving):
    runs = [run(seed, serving) for seed in seeds]
    rag, ours = (sum((each[name] for each in runs), Counter()) for name in ("rag", "lessons"))
    print(f"{f'{serving} serving tasks a window':46}{'of':>7}{'RAG':>9}{'Lessons':>9}{'ratio':>7}")
    for title, count, among, scale in [
        ("No valid success, all hidden tasks (%)", "hidden_missed", "hidden", 100),
        ("No valid success, though one was found (%)", "missed", "findable", 100),
        ("The first success is not a valid one (%)", "not_first", "findable", 100),
        ("A stale success leads (%)", "stale", "on_a_rule", 100),
        ("Tokens of context", "tokens", "tasks", 1),
    ]:
        a, b = (scale * totals[count] / totals[among] for totals in (rag, ours))
        print(f"{title:46}{rag[among]:7}{a:9.1f}{b:9.1f}{b / a:7.2f}")


if __name__ == "__main__":
    first, last = map(int, sys.argv[1:] or (2000, 2049))
    for size in (72, 24):
        compare(range(first, last + 1), size)
