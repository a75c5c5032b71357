import io
import zipfile

from streamterm.sources.records import parse_json, record_text, to_document

CHINESE = "港口今天启用了新的自动化码头，集装箱的装卸效率比去年提高了三成。"
TRADITIONAL = "港口今天啟用了新的自動化碼頭，貨櫃的裝卸效率比去年提高了三成。"
ENGLISH = "The harbour opened an automated terminal today, and its cranes now move more boxes."


def parse_record(raw, *arguments, **options):
    return to_document(parse_json(record_text(raw)), *arguments, **options)


def rss(*items, home="https://news.example/"):
    body = "".join(f"<item>{item}</item>" for item in items)
    channel = f"<channel><title>News</title><link>{home}</link>{body}</channel>"
    return f'<?xml version="1.0" encoding="utf-8"?><rss version="2.0">{channel}</rss>'


def item(name, more=""):
    return f"<guid>{name}</guid><title>{name}</title>{more}"


def page(sentence, charset="utf-8"):
    paragraphs = "".join(f"<p>{number} {sentence * 3}</p>" for number in range(8))
    return (
        f'<html><head><meta charset="{charset}"><title>New terminal | Port News</title>'
        '<meta property="article:published_time" content="2022-03-04T08:30:00+08:00"></head>'
        f'<body><nav><a href="/">Subscribe</a></nav><article>{paragraphs}</article></body></html>'
    )


def pdf(*pages, trailer="", rotated=False):
    """Each page is a list of (x, y from the top, text, any size); or None, for a picture."""

    def draw(x, y, text, size=10):
        font, code = ("L", "ascii") if text.isascii() else ("C", "utf-16-be")
        place = f"0 1 -1 0 {y} {x}" if rotated else f"1 0 0 1 {x} {800 - y}"
        return f"BT /{font} {size} Tf {place} Tm <{text.encode(code).hex()}> Tj ET\n"

    fonts = (
        "/L<</Type/Font/Subtype/Type1/BaseFont/Courier>>"
        "/C<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts["
        "<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light"
        "/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>"
    )
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for lines in pages:
        picture = "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
        content = picture if lines is None else "".join(draw(*line) for line in lines)
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 800 800]/Resources<</Font<<{fonts}>>>>"
            f"/Rotate {90 * rotated}/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(content)}>>stream\n{content}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{one}\nendobj\n" for n, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def docx(body, linked=(), **parts):
    """`parts` are further XML files by their root element, and `linked` has files by their id."""
    namespaces = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    namespaces += "".join(f' xmlns:{name}="urn:{name}"' for name in ("r", "mc", "a", "m", "v"))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, xml in {"document": f"<w:body>{body}</w:body>", **parts}.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {namespaces}>{xml}</w:{name}>")
        for name in linked:
            archive.writestr(f"word/{name}", linked[name])
        kinds = dict.fromkeys(linked, "other") | {f"{name}.xml": name for name in parts}
        links = (f'<Relationship Id="{n}" Type="/{kinds[n]}" Target="{n}"/>' for n in kinds)
        archive.writestr("word/_rels/document.xml.rels", f"<links>{''.join(links)}</links>")
    return file.getvalue()


def paragraph(*runs):
    marked = (run if run.startswith("<") else f"<w:r><w:t>{run}</w:t></w:r>" for run in runs)
    return f"<w:p>{''.join(marked)}</w:p>"
