"""What Word, Excel and PowerPoint all embed: charts, diagrams, text in shapes and equations."""

from engine.tools.documents.markup import TableCell, grouped, table_text
from engine.tools.documents.number_formats import formatted, stored_number
from engine.tools.documents.packages import Element, Package, Relationship, attribute


def drawn_text(body: Element) -> str:
    """The words of a shape or a title, on one line."""
    paragraphs = ("".join(t.text or "" for t in p.iter("t")).strip() for p in body.iter("p"))
    return " ".join(filter(None, paragraphs))


def graphic_text(graphic: Element, package: Package, links: dict[str, Relationship]) -> str:
    """A chart's figures or a diagram's words. Empty for any other graphic."""
    if chart := links.get(attribute(graphic, ".//chart", "link-id") or ""):
        root = package.xml(chart.target)
        return f"{chart_title(root)}\n{_chart_table(root)}".strip()
    if diagram := links.get(attribute(graphic, ".//relIds", "link-dm") or ""):
        labels = map(drawn_text, package.xml(diagram.target).iter("pt"))
        return f"[Diagram: {'; '.join(filter(None, labels))}]"
    return ""


def chart_title(chart: Element) -> str:
    title = chart.find("chart/title")
    words = "" if title is None else drawn_text(title)
    return f"[Chart: {words}]" if words else "[Chart]"


def _chart_table(chart: Element) -> str:
    rows: list[list[str]] = []
    last_labels = None
    for series in chart.iter("ser"):
        labels, values = _points(series, "cat", "xVal"), _points(series, "val", "yVal")
        indexes = sorted(labels | values)
        if labels and labels != last_labels:
            rows.append(["", *(labels.get(index, "") for index in indexes)])
        rows.append([series.findtext("tx//v", ""), *(values.get(index, "") for index in indexes)])
        last_labels = labels
    return table_text([TableCell(text) for text in row] for row in rows)


def _points(series: Element, *tags: str) -> dict[int, str]:
    points: dict[int, str] = {}
    for axis in series.iterchildren(*tags):
        code = axis.findtext(".//formatCode")
        for point in axis.iter("pt"):
            text = point.findtext("v", "")
            if code and text.lstrip("-")[:1].isdigit():
                text = formatted(stored_number(text), code)
            index = int(point.get("idx"))
            points[index] = f"{text} {points.get(index, '')}".strip()  # labels may have levels
    return points


def equation_text(element: Element) -> str:
    """Office's mathematics on one line."""

    def part(tag: str) -> str:
        return ", ".join(map(equation_text, element.iterchildren(tag)))

    def script(sign: str, tag: str) -> str:
        return sign + grouped(part(tag)) if part(tag) else ""

    match element.tag:
        case "t":
            return str(element.text or "")
        case "f":
            return f" {grouped(part('num'))}/{grouped(part('den'))} "
        case "sSup" | "sSub" | "sSubSup":
            return f"{part('e')}{script('_', 'sub')}{script('^', 'sup')} "
        case "rad":
            return f"root{script('_', 'deg')}({part('e')})" if part("deg") else f"√({part('e')})"
        case "nary":
            sign = attribute(element, "naryPr/chr") or "∫"
            return f"{sign}{script('_', 'sub')}{script('^', 'sup')} {part('e')}"
        case "d":
            opening = attribute(element, "dPr/begChr") or "("
            return f"{opening}{part('e')}{attribute(element, 'dPr/endChr') or ')'}"
        case "mr" | "eqArr":
            return f"[{part('e')}]"
    return "".join(map(equation_text, element))
