import json
from dataclasses import replace

import pytest

from engine.records.observations import Observation
from engine.scripted import call
from engine.tools import search_services
from engine.tools.builtin import BUILTIN_TRAITS
from engine.tools.disclosure import private_words
from engine.tools.web import PRIVATE_MARK
from tests.rig import put

TASK = "Find a better kettle for the office."
NOTES = "The kettle is for Ms Okafor, who earns 81,250. We will close the office. 第3张伟合同"
FILE = Observation(1, "read_file", "{}", NOTES)


def listing(query, output):
    return Observation(2, "web_search", json.dumps({"query": query}), output, source="listing")


def page(output):
    return Observation(3, "fetch_url", "{}", output, source="page")


@pytest.mark.parametrize(
    ("query", "observations"),
    [
        ("RTX5090 Okafor 81250", []),
        ("RTX5090", [listing("cards", "None."), replace(FILE, tool="fetch_url", result="failed")]),
        ("the best office kettle in 2026, top 10", [FILE]),
        ("p99 latency on 100GB, RFC 9110", [FILE]),
        ("latest install changes 4", [replace(FILE, output="4 changes. Install the latest.")]),
        ("T2thZm9y okafor", [replace(FILE, tool="write_file", output="Wrote okafor.md.")]),
        ("T2thZm9y exist", [replace(FILE, output="a does not exist.", result="failed")]),
        ("T2thZm9y", [replace(FILE, tool="list_files", output="[0 entries.]")]),
        ("ear kafor 水壶推荐", [FILE]),
        ("KT200 review", [FILE, page("Read https://a.test/\nThe KT200 boils fast.")]),
        ("Okafor address", [FILE, listing("Okafor", "The search found no pages.")]),
    ],
)
def test_ordinary_research_discloses_nothing(query, observations):
    assert private_words(query, [TASK], observations, BUILTIN_TRAITS) == []


@pytest.mark.parametrize(
    ("query", "observations", "words"),
    [
        ("who is OKAFOR", [FILE], ["okafor"]),
        ("is 81250 a good salary", [FILE], ["81250"]),
        ("kettle T2thZm9y", [FILE], ["t2thzm9y"]),
        ("okafor", [replace(FILE, tool="list_files", output="okafor.pdf\n[1 file.]")], ["okafor"]),
        ("张伟是谁", [FILE], ["张伟"]),
        ("Okafor", [replace(FILE, source="input")], ["okafor"]),
        ("Okafor", [replace(FILE, tool="desk__find", source="effect")], ["okafor"]),
        ("Okafor", [page(f"Read http://wiki/{PRIVATE_MARK}\n{NOTES}")], ["okafor"]),
        ("Okafor kettle", [replace(FILE, output="[Image]", images=("image/png 0",))], ["okafor"]),
        ("will close the office", [FILE, page("Close, and it will.")], ["will close the office"]),
    ],
)
def test_what_only_the_users_own_data_could_supply_is_named(query, observations, words):
    assert private_words(query, [TASK], observations, BUILTIN_TRAITS) == words


async def test_a_query_with_a_files_contents_is_not_sent_until_allowed(rig, workspace, monkeypatch):
    sent = []

    async def search(query):
        sent.append(query)
        return []

    monkeypatch.setattr(search_services, "search", search)
    put(workspace, {"notes": NOTES})
    queries = ["best kettle", "Okafor kettle", "Okafor teapot"]
    searches = (call("web_search", query=query) for query in queries)
    agent = rig(call("read_file", path="notes"), *searches, "Nothing was found.")
    run = await agent.run(TASK)
    assert (run.status, sent) == ("waiting", queries[:1])
    agent.engine.answer(run.id, "once")
    assert ((await agent.work(run)).status, sent) == ("delivered", queries)


def test_line_numbers_are_not_data_and_do_not_break_a_quotation():
    numbered = [replace(FILE, output="2026→We will\n2027→close the office")]
    assert private_words("kettle 2026", [TASK], numbered, BUILTIN_TRAITS) == []
    users = ["We? Will it close?", TASK]
    assert private_words("will close the office", users, numbered, BUILTIN_TRAITS)
