import pytest

from engine.base.errors import ToolError
from engine.tools.documents.webpages import HIDDEN_TEXT_NOTE, MAIN_TEXT_NOTE
from tests.tools.documents.support import lines_of

URL = "https://shop.test/kettles/k1"
PROSE = "".join(
    f"<p>In trial {n}, the kettle brought a litre of water to the boil in three minutes.</p>"
    for n in range(30)
)
TABLE = "<table><tr><th>Model<th>Watts<tr><td><a href='../k 2?a=1&amp;b=2'>K2</a><td>2000</table>"
ROW = "| [K2](https://shop.test/k%202?a=1&b=2) | 2000 |"


def html_text(data, url, **options):
    return "\n".join(lines_of(data, "html", url=url, **options))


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


def test_a_manuals_main_text_loses_nothing():
    see_also = "<h2>See also<a href='#s'>¶</a></h2><ul><li><a href='/a'>Filters</a></ul>"
    text = text_of(f"<footer>Legal</footer><main>{PROSE}{see_also}</main>")
    assert text.endswith("\n## See also\n- [Filters](https://shop.test/a)") and "Legal" not in text


@pytest.mark.parametrize(
    ("html", "lines"),
    [
        (
            "<table><tr><td rowspan=2>A<td>1<td>2<tr><td><td>3<br>4<tr><td colspan=2>a|b<td>5",
            ["| A | 1 | 2 |", "| [↑ A] |  | 3 ↵ 4 |", "| a\\|b | [←] | 5 |"],
        ),
        ("<table><tr><td>SSO<td><i title=Yes></i></table>", ["| SSO | Yes |"]),
        ("<table><tr><td><h1>Layout</h1><td><p>only</table>", ["# Layout", "only"]),
        (
            "<ol start=4><li>Open<ol type=a><li>Lid</ol><li value=9>Fill<li hidden>No<li>Boil",
            ["4. Open", "   a. Lid", "9. Fill", "10. Boil"],
        ),
        ("<ol reversed><li>B<li>A</ol>", ["2. B", "1. A"]),
        ("<img alt='A dial'> <img src=line.gif alt=''>", ["[Image: A dial]"]),
        ("Add 1<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> litre", ["Add 1 1/2 litre"]),
        ("<input type=checkbox checked>Lid <input type=hidden value=x>", ["[x] Lid"]),
        ("A <b hidden>B</b><b style='DISPLAY: none'>C</b>D", ["A D"]),
        (
            "<style>.a,.b{display:none} @media (min-width:9em){.b{display:block} .c{display:none}}"
            "body{display:none}</style><p class=a>A<p class=b>B<p class=c>C",
            ["B", "C"],
        ),
    ],
)
def test_a_page_reads_as_a_browser_shows_it(html, lines):
    assert html_text(html.encode(), URL).splitlines() == lines


def test_a_closed_tab_is_mentioned_and_can_be_read():
    body = f"<p>Open</p><div hidden>{PROSE}</div>"
    assert text_of(body).splitlines()[1:] == [HIDDEN_TEXT_NOTE, "Open"]
    assert "Open\n[hidden: In trial 0" in text_of(body, whole=True)


@pytest.mark.parametrize(
    ("label", "codec", "words"),
    [
        ("Shift_JIS", "cp932", "①髙橋"),
        ("gb2312", "gb18030", "陶喆𠮷"),
        ("euc-kr", "cp949", "똠방"),
        ("us-ascii", "cp1252", "5 €"),
    ],
)
def test_a_charset_label_means_what_it_does_to_a_browser(label, codec, words):
    assert html_text(f"<meta charset={label}>{words}".encode(codec), URL) == words
    assert html_text(f"<meta charset=utf-8>{words}".encode(codec), URL, charset=label) == words
    assert html_text(words.encode("utf-8-sig"), URL, charset=label) == words


def test_a_short_page_is_shown_whole():
    body = (
        "<h1>K1</h1><del>$60</del> $49<sup>99</sup><button>Sold out</button><!-- no -->"
        f"<script>no()</script>{TABLE}<pre>if x:\n    y</pre><a href='http://['>Broken</a>"
    )
    assert text_of(body).splitlines()[1:] == [
        "# K1",
        "~~$60~~ $49^99 Sold out",
        "| Model | Watts |",
        ROW,
        *("", "```", "if x:", "    y", "```"),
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
