import pytest

from engine.base.errors import ToolError
from engine.tools.webpages import MAIN_TEXT_NOTE, html_text

URL = "https://shop.test/kettles/k1"
PROSE = "".join(
    f"<p>In trial {n}, the kettle brought a litre of water to the boil in three minutes.</p>"
    for n in range(30)
)
TABLE = "<table><tr><th>Model<th>Watts<tr><td><a href='../k 2?a=1&amp;b=2'>K2</a><td>2000</table>"
ROW = "| [K2](https://shop.test/k%202?a=1&b=2) | 2000 |"


def text_of(body, **options):
    html = f"<html><head><title>Kettle</title></head><body>{body}</body></html>"
    return html_text(html.encode(), URL, **options)


def test_an_article_keeps_its_links_and_tables_and_says_what_it_leaves_out():
    body = f"<nav><a href='/'>Menu</a></nav><article>{PROSE}{TABLE}</article>"
    text = text_of(body)
    assert text.startswith(f"Title: Kettle\n{MAIN_TEXT_NOTE}")
    assert "trial 29" in text and ROW in text and "Menu" not in text
    assert "[Menu](https://shop.test/)" in text_of(body, whole=True)


def test_a_page_that_is_mostly_links_keeps_them_all():
    links = "".join(f"<li><a href='/r/{n}'>Annual report {n}</a>" for n in range(200))
    assert "- [Annual report 199](https://shop.test/r/199)" in text_of(f"{PROSE}<ul>{links}</ul>")


def test_an_extract_that_dropped_the_targets_of_links_is_not_used():
    links = "".join(f"<dd><a href='/r/{n}'>Annual report {n}</a></dd>" for n in range(200))
    assert "[Annual report 199](https://shop.test/r/199)" in text_of(f"<dl>{links}</dl>")


def test_a_short_page_is_shown_whole():
    body = (
        "<h1>K1</h1><del>$60</del> $49<sup>99</sup><button>Sold out</button><!-- no -->"
        f"<script>no()</script>{TABLE}<pre>if x:\n    y</pre><a href='http://['>Broken</a>"
    )
    assert text_of(body).splitlines()[1:] == [
        "K1",
        "~~$60~~ $49^99 Sold out",
        "| Model | Watts |",
        ROW,
        "if x:",
        "    y",
        "Broken",
    ]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (b"OK", "OK"),
        (b"\xef\xbb\xbf<p>OK</p>", "OK"),
        ('<meta charset="iso-8859-1"><p>Un café très chaud</p>'.encode("latin-1"), "café très"),
        (b"<base href='/docs/'><p><a href=a>A</a>", "[A](https://shop.test/docs/a)"),
        (b'<?xml version="1.0" encoding="UTF-8"?><html><body><p>OK</p></body></html>', "OK"),
        (b"<font>" * 400 + b"OK", "OK"),
        (b"<html><body>One</body></html><p>OK", "OK"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_loose_html_is_read(html, text):
    assert text in html_text(html, URL)


def test_a_page_that_only_scripts_would_fill_is_not_read():
    with pytest.raises(ToolError, match="JavaScript"):
        text_of("<div id=app></div><script>draw()</script>")
