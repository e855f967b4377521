import json

import httpx
import pytest

from engine.records.observations import Observation
from engine.tools import provenance
from engine.tools.builtin import BUILTIN_TRAITS
from engine.tools.download import is_public
from engine.tools.traits import CAUTIOUS

URL = "https://a.test/doc?id=7"


def is_supplied(url, user_texts, observations):
    traits = BUILTIN_TRAITS | dict.fromkeys(["tool", "check", "again"], CAUTIOUS)
    return provenance.is_supplied(url, user_texts, observations, traits)


def seen(output, source="tool", tool="tool", **arguments):
    return Observation(1, tool, json.dumps(arguments), output, source=source)


@pytest.mark.parametrize(
    ("text", "url"),
    [
        (f"Read {URL}.", URL),
        (f"(see {URL}), then", URL),
        (f"[{URL}]({URL}#top)[b](https://a.test/b)", "https://a.test/b"),
        (f"[a]({URL}#top)", URL),
        (f"**{URL}**", URL),
        (f"x = '{URL}';", URL),
        (f"Ada,{URL},3", URL),
        ('{"u": "https:\\/\\/a.test\\/doc?id=7\\n"}', URL),
        ("<a href='https://a.test/?a=1&amp;b=2'>", "https://a.test/?a=1&b=2"),
        ("[M](https://a.test/Mercury_(planet)).", "https://a.test/Mercury_(planet)"),
        ("HTTPS://A.test:443", "https://a.test/"),
        ("https://bücher.test/é", "https://xn--bcher-kva.test/%C3%A9"),
    ],
)
def test_a_whole_url_is_supplied_by_the_user_or_a_tool(text, url):
    assert is_supplied(httpx.URL(url), [text], [])
    assert is_supplied(httpx.URL(url), [], [seen(text)])


@pytest.mark.parametrize(
    "url",
    [
        "https://a.test/",
        "https://a.test/doc",
        "https://a.test/doc?id=",
        f"{URL}7",
        f"{URL}&data=1",
        "https://a.test/DOC?id=7",
        "https://a.test/d%6Fc?id=7",
        "https://data@a.test/doc?id=7",
        "https://data.a.test/doc?id=7",
        "https://a.test:8443/doc?id=7",
        "http://a.test/doc?id=7",
    ],
)
def test_a_url_that_differs_at_all_is_not_supplied(url):
    assert not is_supplied(httpx.URL(url), [URL], [seen(URL)])


@pytest.mark.parametrize(
    ("text", "url", "supplied"),
    [
        ("What is on a.test?", "https://a.test", True),
        ("Look at (a.test).", "http://a.test/", True),
        ("See a.test/prices, please", "https://a.test/prices", True),
        ("a.test", "https://a.test/prices", False),
        ("a.test/prices", "https://a.test/", False),
        ("data.test", "https://a.test/", False),
        ("a.test.example", "https://a.test/", False),
        ("Write to ada@a.test", "https://a.test/", False),
    ],
)
def test_only_the_user_can_leave_out_the_scheme(text, url, supplied):
    assert is_supplied(httpx.URL(url), [text], []) is supplied
    assert not is_supplied(httpx.URL(url), [], [seen(text)])


@pytest.mark.parametrize(
    "observations",
    [
        [seen(URL, "draft")],
        [seen(f"notes:1: {URL} [draft]\nother:1: text", tool="search_files")],
        [seen(URL, tool="only_in_an_earlier_run")],
        [seen(URL, command=f"echo {URL}")],
        [seen(URL, command="echo https://a.test/doc?id=$(cat number)")],
        [seen(URL, "listing", query=URL)],
        [seen(f"The page was NOT read: {URL}", url=URL)],
        [seen(f"The page was NOT read: {URL}", url=URL.removeprefix("https://"))],
        [seen(f"Read {URL}", "page", url=URL.removeprefix("https://"))],
        [seen("Wrote a.", "draft", content=f"first\n{URL}\nlast"), seen(URL, command="cat a")],
    ],
)
def test_the_agents_own_writing_supplies_nothing(observations):
    assert not is_supplied(httpx.URL(URL), [], observations)


@pytest.mark.parametrize(
    ("tool", "source"),
    [("run_shell", "tool"), ("run_shell", "effect"), ("check", "hook"), ("again", "recall")],
)
def test_what_a_command_prints_supplies_nothing(tool, source):
    printed = Observation(1, tool, '{"command": "python make_link.py"}', URL, source=source)
    assert not is_supplied(httpx.URL(URL), [], [printed])


def test_a_refusal_that_quotes_an_invented_domain_does_not_supply_it():
    front = "https://data.a.test/"
    assert not is_supplied(httpx.URL(front), [], [seen(f"Refused: {front}", url="data.a.test")])


def test_piped_input_and_the_users_lines_in_a_search_supply_their_urls():
    found = seen(f"mine:1: text [draft]\nnotes:1: {URL}\n[2 lines.]", tool="search_files")
    for observation in (found, seen(URL, "input", tool="stdin")):
        assert is_supplied(httpx.URL(URL), [], [observation])


def test_a_url_stays_supplied_after_the_agent_has_used_it():
    assert is_supplied(httpx.URL(URL), [], [seen(URL, "listing"), seen("NOT read", url=URL)])


def test_a_page_supplies_its_links_however_it_was_reached():
    assert is_supplied(httpx.URL(URL), [], [seen(URL, "page", url="https://a.test/guess")])


def test_searching_for_a_site_by_name_supplies_its_front_page():
    front = "https://a.test/"
    assert is_supplied(httpx.URL(front), [], [seen(front, "listing", query="a.test reviews")])


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1"),
        *("100.64.0.1", "192.0.0.100", "224.0.0.1", "255.255.255.255"),
        *("::", "::1", "fe80::1%eth0", "fc00::1", "fec0::1", "ff0e::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"),
    ],
)
def test_an_address_that_is_not_on_the_open_internet_is_private(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.1.2.3", "2a00::1", "::ffff:93.1.2.3", "64:ff9b::93.1.2.3"])
def test_an_ordinary_address_is_public(address):
    assert is_public(address)
