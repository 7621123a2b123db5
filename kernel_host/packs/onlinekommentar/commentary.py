"""One commentary as pages of text. The statute stands apart from the comment, and each page carries the credit."""

from kernel_host import ToolError
from kernel_host.packs._http import StatusError
from kernel_host.packs._prose import LABEL, NOTE, Line, Prose, flat, paginate, paragraphs, parse_html, render, turn_to

from .api import LICENCE, SERVICE, Single, checked_id, get, names


async def read(text: str, page: int) -> str:
    identifier = checked_id(text, "a commentary")
    try:
        item = (await get(f"/commentaries/{identifier}", Single)).data
    except StatusError as error:
        if error.status == 404:
            raise ToolError(f"{SERVICE} has no published commentary with the id {identifier}.") from None
        raise
    statute = to_lines(item.legal_text or "")
    lines = [
        *(
            [Line("Text of the provision, as the commentary quotes it (not official):", heading=True)]
            if statute
            else []
        ),
        *(Line(f"> {line.text}", line.notes) for line in statute),
        Line("Commentary:", heading=True),
        *(to_lines(item.content or "") or [Line("The service has no text for this commentary. See its page or PDF.")]),
    ]
    shown, footer = turn_to(paginate(lines), page)
    fields = {
        "Act": item.legislative_act and item.legislative_act.title,
        "Editors": names(item.editors),
        "Cite as": item.suggested_citation_long,
        "PDF": item.pdf_link,
    }
    return paragraphs(
        "\n".join([item.byline(), *(f"{label}: {value}" for label, value in fields.items() if value)]),
        render(shown),
        footer,
        f"Source: {item.byline()}, Onlinekommentar.ch, {item.html_link or 'https://onlinekommentar.ch'}, {LICENCE}. "
        "Changes: converted to plain text and split into pages, with the footnotes moved below the text.",
    )


def to_lines(markup: str) -> list[Line]:
    root = parse_html(markup)
    for element in list(root.iter("*")):
        if element.tag == "footnote":
            element.tag = NOTE
            if not flat(element).strip():  # the text is normally both inside and in the attribute
                element.append(parse_html(element.get("data-content", ""))[-1])
        elif "paragraph-nr" in element.get("class", "").split():
            element.tag = LABEL
            element.set("form", "(N {})")
        elif element.tag == "ol":
            for number, entry in enumerate(element.findall("li"), 1):
                label = entry.makeelement(LABEL)
                label.text, label.tail, entry.text = f"{number}.", entry.text, None
                entry.insert(0, label)
    return Prose(root).lines
