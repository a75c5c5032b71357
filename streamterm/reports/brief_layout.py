"""Writes a brief as Markdown, as HTML that survives an e-mail client, or as CSV."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta, tzinfo
from html import escape
from typing import Final, Literal, NamedTuple

from streamterm.models.briefs import Brief, Item, Story, Watched
from streamterm.reports.escaping import one_line, web_link
from streamterm.reports.exports import HEADLINE_COLUMNS, cells, csv_lines

_HEADLINES: Final = 2
_RELATED: Final = 4
_NO_TEXT: Final = (
    "Some documents were counted before their text was kept, and are not in these figures."
)
_OUTLETS: Final = 3
_BARS: Final = "▁▂▃▄▅▆▇█"
_MARKDOWN_SIGNS: Final = re.compile(r"[\\`*_\[\]<>&~|$#!]|^[-+=]")
_ORDINAL: Final = re.compile(r"^\d+(?=[.)]( |$))")  # it would begin a numbered list
# Some readers of Markdown link these by themselves, escaped or not, unless a word joiner is there.
_LINKED: Final = re.compile(r"(?<=@)|(?<=:)(?=//)|(?<=www)(?=\.)", re.IGNORECASE)
# E-mail clients drop style sheets, so each element carries its own style.
_TAGS: Final = {
    "title": ("h1", "font-size:22px;margin:0 0 4px"),
    "section": (
        "h2",
        "font-size:17px;margin:28px 0 0;border-bottom:1px solid #ccc;break-after:avoid",
    ),
    "item": ("h3", "font-size:16px;margin:16px 0 2px;break-after:avoid"),
    "text": ("p", "margin:2px 0;color:#555;font-size:14px"),
    "point": ("p", "margin:3px 0 3px 16px"),
}
_BODY: Final = (
    "margin:0 auto;padding:16px;max-width:680px;background:#fff;color:#1a1a1a;"
    "font:15px/1.45 Arial,sans-serif;overflow-wrap:anywhere"
)
_MARKS: Final = {"title": "# ", "section": "## ", "item": "### ", "text": "", "point": "- "}
_COLUMNS: Final = ("term", "domain", "documents", "expected", "before", "sources", "story")


class _Paragraph(NamedTuple):
    """This is one line of a brief, in plain text. Any link is put on `text`, and not on `after`."""

    kind: Literal["title", "section", "item", "text", "point"]
    text: str
    link: str | None = None
    after: str = ""


def to_file(brief: Brief, form: str, zone: tzinfo) -> bytes:
    """Return the brief as a file, whose `form` is markdown, html or csv."""
    if form == "csv":
        return to_table(brief)
    return (to_html if form == "html" else to_markdown)(brief, zone).encode()


def to_markdown(brief: Brief, zone: tzinfo) -> str:
    """Return the brief in CommonMark."""

    def plain(text: str) -> str:
        escaped = _ORDINAL.sub(r"\g<0>\\", _MARKDOWN_SIGNS.sub(r"\\\g<0>", one_line(text)))
        return _LINKED.sub("\u2060", escaped)

    written, last = [], ""
    for kind, text, link, after in _lines(brief, zone):
        shown = f"[{plain(text)}](<{link.replace('&', '&amp;')}>)" if link else plain(text)
        gap = "" if kind == last == "point" or not last else "\n"
        written.append(f"{gap}{_MARKS[kind]}{shown} {plain(after)}".rstrip())
        last = kind
    return "\n".join(written) + "\n"


def to_html(brief: Brief, zone: tzinfo) -> str:
    """Return the brief as a page that loads nothing."""
    lines, written = list(_lines(brief, zone)), []
    for kind, text, link, after in lines:
        (tag, style), shown = _TAGS[kind], escape(one_line(text))
        if link:
            shown = f'<a href="{escape(link)}" rel="noreferrer" style="color:#0b57d0">{shown}</a>'
        shown = f"{'• ' * (kind == 'point')}{shown} {escape(one_line(after))}".rstrip()
        written.append(f'<{tag} dir="auto" style="{style}">{shown}</{tag}>\n')
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(one_line(lines[0].text))}</title></head>\n"
        f'<body><div style="{_BODY}">\n{"".join(written)}</div></body>\n</html>\n'
    )


def to_table(brief: Brief) -> bytes:
    """Return the brief as CSV, with a row for each story, name and change of a top list."""
    rows = [
        [
            section,
            *cells(item, _COLUMNS),
            ", ".join(item.outlets),
            *cells(next(iter(item.headlines), None), HEADLINE_COLUMNS),
        ]
        for section in ("new", "continuing", "faded", "watched")
        for item in getattr(brief, section)
    ]
    header = ["section", *_COLUMNS, "outlets", *HEADLINE_COLUMNS]
    rows += (
        [section, term, change.domain, *[None] * (len(header) - 3)]
        for change in brief.tops
        for section in ("entered", "left")
        for term in getattr(change, section)
    )
    return b"".join(csv_lines(header, rows))


def _lines(brief: Brief, zone: tzinfo) -> Iterator[_Paragraph]:
    title, period = "Brief", ""
    if brief.start and brief.end:
        start, end = (time.astimezone(zone) for time in (brief.start, brief.end))
        day = end - timedelta(seconds=1)
        title += f" for {day:%A}, {day.day} {day:%B %Y}"
        period = f", from {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M %Z}"
    where = ", ".join(brief.domains) or "all domains"
    yield _Paragraph("title", title)
    yield _Paragraph("text", f"{_plural(brief.documents, 'document')} in {where}{period}.")
    yield _Paragraph("section", "New")
    if brief.note or not brief.new:
        note = brief.note or "no new story stands out"
        yield _Paragraph("text", f"{note[0].upper()}{note[1:]}.")
    for story in brief.new:
        yield from _in_full(story)
    if brief.continuing:
        yield _Paragraph("section", "Going on")
    for story in brief.continuing:
        yield from _in_full(story)
    if brief.faded:
        yield _Paragraph("section", "Faded")
    for story in brief.faded:
        link = web_link(story.headlines[0].url) if story.headlines else None
        fall = f"fell from {_plural(story.before, 'document')} to {story.documents:,}."
        yield _Paragraph("point", story.term, link, fall)
    if brief.watched:
        yield from _watched(brief.watched, has_all_text=not brief.no_text_until)
    if brief.tops:
        yield _Paragraph("section", "Top terms")
    for change in brief.tops:
        sides = {"In": change.entered, "Out": change.left}.items()
        listed = " ".join(f"{side}: {', '.join(terms)}." for side, terms in sides if terms)
        yield _Paragraph("point", f"{change.domain}.", None, listed)


def _watched(names: Sequence[Watched], *, has_all_text: bool) -> Iterator[_Paragraph]:
    yield _Paragraph("section", "Watched names")
    if not has_all_text:
        yield _Paragraph("text", _NO_TEXT)
    for name in names:
        yield from _in_full(name) if name.documents else ()
    if silent := [name.term for name in names if not name.documents]:
        yield _Paragraph("item", "Not mentioned" if has_all_text else "Not found")
        yield _Paragraph("text", ", ".join(silent))


def _in_full(item: Item) -> Iterator[_Paragraph]:
    yield _Paragraph("item", item.term + " (spike)" * (isinstance(item, Watched) and item.spike))
    figures = _plural(item.documents, "document")
    if item.sources:
        figures += f" from {_plural(item.sources, 'outlet')}"
    if item.outlets:
        more = ", …" * ((item.sources or 0) > _OUTLETS)
        figures += f" ({', '.join(item.outlets[:_OUTLETS])}{more})"
    figures += f". The period before had {item.before:,}"
    figures += "." if item.expected is None else f", and {item.expected:,.1f} is usual."
    if isinstance(item, Story) and item.related:
        figures += f" With {', '.join(item.related[:_RELATED])}."
    if isinstance(item, Watched) and item.history:
        figures += f" By day: {sparkline(item.history.documents)}"
    yield _Paragraph("text", figures)
    for headline in item.headlines[:_HEADLINES]:
        source = f"({headline.source})" if headline.source else ""
        yield _Paragraph("point", headline.title, web_link(headline.url), source)


def sparkline(counts: Sequence[int]) -> str:
    """Return a bar for each count. Only zero gets the lowest."""
    most = max([*counts, 1])
    return "".join(_BARS[-(-count * (len(_BARS) - 1) // most)] for count in counts)


def _plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
