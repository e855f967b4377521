"""Word, PowerPoint, OpenDocument and notebooks."""

import json

from engine.tools.files import edit_file
from engine.tools.reading import read_file
from tests.tools.documents.support import (
    docx,
    lines_of,
    links,
    open_document,
    paragraph,
    word_xml,
    zipped,
)


def test_clauses_have_the_numbers_that_word_shows():
    def clause(text, list_id, depth):
        return paragraph(text, f'<numPr><ilvl val="{depth}"/><numId val="{list_id}"/></numPr>')

    numbering = """<abstractNum abstractNumId="0">
        <lvl ilvl="0"><start val="4"/><numFmt val="decimal"/><lvlText val="%1."/></lvl>
        <lvl ilvl="1"><start val="1"/><numFmt val="lowerLetter"/><lvlText val="%1(%2)"/></lvl>
        </abstractNum><num numId="1"><abstractNumId val="0"/></num>
        <num numId="2"><abstractNumId val="0"/>
        <lvlOverride ilvl="0"><startOverride val="1"/></lvlOverride></num>"""
    styles = """<style styleId="Titre1"><name val="heading 1"/>
        <pPr><numPr><numId val="1"/></numPr></pPr></style>"""
    body = paragraph("Rent", '<pStyle val="Titre1"/>') + clause("Due", 1, 1) + clause("Late", 1, 1)
    body += clause("Notice", 1, 0) + clause("Written", 1, 1) + clause("Annex", 2, 0)
    assert lines_of(docx(body, numbering=numbering, styles=styles), "docx") == [
        *("# 4. Rent", "  4(a) Due", "  4(b) Late", "5. Notice", "  5(a) Written", "1. Annex")
    ]


def test_changes_notes_and_hidden_words_are_told_from_the_text():
    body = """<p><r><t>Rent is </t></r><del><r><delText>5</delText></r></del>
        <del><r><delText>40</delText></r></del><ins><r><t>450</t></r></ins>
        <r><footnoteReference id="7"/></r><r><rPr><vanish/></rPr><t> or less</t></r>
        <r><instrText>PAGE</instrText></r><r><commentReference id="0"/></r></p>"""
    data = docx(
        body,
        footnotes=f'<footnote id="7">{paragraph("A month.")}</footnote>',
        comments=f'<comment id="0" author="Ada">{paragraph("Agreed?")}</comment>',
        header=paragraph("Draft"),
    )
    assert lines_of(data, "docx") == [
        "Rent is [deleted: 540][inserted: 450][^1] [hidden: or less] [comment by Ada: Agreed?]",
        "[^1]: A month.",
        "[Page header: Draft]",
    ]


def test_a_word_table_keeps_its_columns_and_a_text_box_is_read_once():
    def cell(text, properties=""):
        return f"<tc><tcPr>{properties}</tcPr>{paragraph(text)}</tc>"

    rows = [
        cell("North", '<vMerge val="restart"/>') + cell("Both", '<gridSpan val="2"/>'),
        cell("", "<vMerge/>") + cell("") + f"<sdt><sdtContent>{cell('5')}</sdtContent></sdt>",
    ]
    box = f"<drawing><txbxContent>{paragraph('Paid')}</txbxContent></drawing>"
    both = f"<AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback></AlternateContent>"
    body = f"<p><r>{both}</r></p><tbl><tr>{'</tr><tr>'.join(rows)}</tr></tbl>"
    assert lines_of(docx(body), "docx") == [
        *("[Text box: Paid]", "", "| North | Both | [←] |", "| [↑ North] |  | 5 |")
    ]


async def test_slides_come_in_the_shows_order_with_charts_and_notes(call, put):
    def shape(role, text):
        return (
            f'<sp><nv><nvPr><ph type="{role}"/></nvPr></nv><txBody>{paragraph(text)}</txBody></sp>'
        )

    def slide(shapes):
        return word_xml(f"<cSld><spTree>{shapes}</spTree></cSld>")

    chart = """<chart><ser><tx><v>Share</v></tx><cat><pt idx="0"><v>May</v></pt>
        <pt idx="1"><v>June</v></pt></cat><val><formatCode>0%</formatCode>
        <pt idx="1"><v>0.25</v></pt></val></ser></chart>"""
    frame = '<graphicFrame><chart r:id="chart"/></graphicFrame>'
    members = {
        "presentation.xml": word_xml('<sldIdLst><sldId r:id="b"/><sldId r:id="a"/></sldIdLst>'),
        "_rels/presentation.xml.rels": links(a="a.xml", b="/ppt/b.xml"),
        "a.xml": slide(shape("body", "Spare")).replace("<root", '<root show="0"'),
        "b.xml": slide(f"<grpSp>{frame}</grpSp>{shape('title', 'Sales')}"),
        "_rels/b.xml.rels": links(chart="chart.xml", notesSlide="notes.xml"),
        "chart.xml": word_xml(chart),
        "notes.xml": slide(shape("body", "Not audited") + shape("sldNum", "1")),
    }
    put("talk.pptx", zipped({f"ppt/{name}": text for name, text in members.items()}))
    assert (await call(read_file, path="talk.pptx")).splitlines() == [
        *("[Slide 1 of 2]", "# Sales", "[Chart]", "|  | May | June |", "| Share |  | 25% |"),
        *("[Speaker's notes: Not audited]", "[Slide 2 of 2 (hidden)]", "Spare"),
    ]
    assert await call(read_file, path="talk.pptx", pages="2") == "[Slide 2 of 2 (hidden)]\nSpare"


def test_opendocument_text_reads_as_word_does():
    styles = """<list-style name="L"><list-level-style-number level="1" num-format="i"
        num-suffix=")" start-value="3"/></list-style>"""
    body = """<tracked-changes><changed-region id="c"><deletion><p>540</p></deletion>
        </changed-region></tracked-changes><h outline-level="2">Rent</h>
        <p>Now<s/><change change-id="c"/>450<note><note-citation>1</note-citation><note-body>
        <p>A month.</p></note-body></note></p>
        <list style-name="L"><list-item><p>Pay</p></list-item></list>
        <list style-name="L" continue-numbering="true"><list-item><p>Stay</p></list-item></list>
        <table><table-row><table-cell number-columns-spanned="2"><p>All</p></table-cell>
        <covered-table-cell/><table-cell><p>5</p></table-cell></table-row></table>"""
    assert lines_of(open_document("text", body, styles), "odt") == [
        *("## Rent", "Now [deleted: 540]450[^1]", "iii) Pay", "iv) Stay", ""),
        *("| All | [←] | 5 |", "[^1]: A month."),
    ]


def test_an_opendocument_presentation_is_read_by_slide():
    body = '<page><frame class="title"><text-box><p>Sales</p></text-box></frame></page><page/>'
    assert lines_of(open_document("presentation", body), "odp") == [
        *("[Slide 1 of 2]", "# Sales", "[Slide 2 of 2]")
    ]


async def test_a_notebook_shows_cells_and_outputs_and_can_still_be_edited(call, put):
    outputs = [
        {"text": ["10%\r100%\n"]},
        {"data": {"image/png": "AAAA" * 50_000, "text/plain": ["<Figure>"]}},
        {"data": {"text/html": "<b>Total</b> 5", "text/plain": "<HTML object>"}},
        {"ename": "KeyError", "evalue": "x", "traceback": ["\x1b[31mKeyError\x1b[0m: x"]},
    ]
    cells = [
        {
            "cell_type": "code",
            "source": ["a = 1\n", "f(a)"],
            "execution_count": 3,
            "outputs": outputs,
        },
        {"cell_type": "markdown", "source": "Sales fell."},
    ]
    put("study.ipynb", json.dumps({"cells": cells}))
    await call(edit_file, path="study.ipynb", old="fell", new="rose")
    assert (await call(read_file, path="study.ipynb")).splitlines()[1:] == [
        *("[Cell 1: code, run as [3]]", "a = 1", "f(a)", "[Output]", "100%"),
        *("[Output]", "[Image] <Figure>", "[Output]", "Total 5", "[Error]", "KeyError: x"),
        *("[Cell 2: markdown]", "Sales rose."),
    ]
    assert '{"cells": [' in await call(read_file, path="study.ipynb", encoding="utf-8")
