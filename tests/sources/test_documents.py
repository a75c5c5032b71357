"""PDF, Word and wrapped text give the paragraphs that their writer typed."""

import os
import quopri
import textwrap
from datetime import UTC, datetime

import pytest

from streamterm import limits
from streamterm.errors import StreamtermError
from streamterm.models.documents import short_digest
from streamterm.sources import read
from streamterm.sources.problems import Notices
from tests.prose import prose
from tests.shell import QuickShell
from tests.sources.samples import CHINESE, ENGLISH, docx, paragraph, parse_record, pdf

PARAGRAPHS = {
    "en": [
        "The harbour board met at the old Customs House on Monday, and agreed that the container "
        "terminal needs a long-term plan for shore power, which the U.S. Navy has also asked for "
        "since its last visit to the outer basin.",
        "Pilots from Great Sluice said that the dredging contract had left the northern approach "
        "channel too shallow for the new ferries, and that nobody had told the Port Health "
        "Authority about the silt, so they want a survey before the winter timetable begins.",
    ],
    "zh": [
        "港务局周一召开会议，决定为集装箱码头建设岸电系统，并在年底以前完成北侧航道的疏浚工程，以便新的客运渡轮全天候进出港区，同时减少靠港船舶的排放。",
        "引航员表示，自动化码头启用以后装卸效率提高了三成，但是防波堤外侧的泥沙淤积越来越严重，他们希望在冬季时刻表实行以前再做一次水深测量。",
    ],
}


def wrapped(language, width):
    columns = width if language == "en" else width // 2
    return [textwrap.wrap(text, columns) for text in PARAGRAPHS[language]]


@pytest.mark.parametrize("language", PARAGRAPHS)
@pytest.mark.parametrize("width", [32, 41, 60])
@pytest.mark.parametrize(("name", "gap"), [("a.txt", "\n"), ("a.txt", "\n\n"), ("a.md", "\n\n")])
def test_wrapped_text(read_file, language, width, name, gap):
    width += 10 * (name == "a.md")
    text = gap.join("\n".join(lines) for lines in [["Minutes"], *wrapped(language, width)])
    [document] = read_file(name, text.replace("\n", "\r\n"), "d")
    assert document.text.replace("\n\n", "\n").split("\n") == ["Minutes", *PARAGRAPHS[language]]


@pytest.mark.parametrize(
    ("broken", "whole"),
    [
        ("tur-\nbine", "turbine"),
        ("in-\ncrease", "increase"),
        ("long-\nterm", "long-term"),
        ("anti-\nFrench", "anti-French"),
        ("hydro\xad\nfoil", "hydrofoil"),
        ("pre-\nand post-war", "pre- and post-war"),
        ("sea-\nwall, a sea-wall", "sea-wall, a sea-wall"),
        ("quay-\nboard, a quayboard", "quayboard, a quayboard"),
    ],
)
def test_a_hyphen_at_a_line_s_end(read_file, broken, whole):
    text = "The board met on Monday and spoke of the {} for an hour."
    assert read_file("a.txt", text.format(broken), "d")[0].text == text.format(whole)


@pytest.mark.parametrize(
    "text",
    [
        "shore power\ncontainer terminal\napproach channel\nwinter timetable",
        "Harbour board agrees on a plan for shore power\nPilots want a survey of the channel\nOK.",
        "港务局决定为集装箱码头建设岸电系统\n引航员希望在冬季以前再做一次测量\n新的客运渡轮明年起全天候进出港区",
        f"The board's meeting on Monday, and\nwhat came of it\n{ENGLISH * 3}\n{ENGLISH * 2}",
        "The board has asked for these things soon.\n- a plan for shore power\n- a survey",
    ],
    ids=range(5),
)
def test_lists_and_headings_keep_their_lines(read_file, text):
    assert read_file("a.txt", text, "d")[0].text == text


def test_text_with_page_breaks_loses_its_running_heads(read_file):
    lines = wrapped("en", 50)[0]
    pages = ["\n".join(["Board Minutes", "", *lines[n : n + 2], "", f"- {n} -"]) for n in (0, 2, 4)]
    assert read_file("a.txt", "\n\f".join(pages), "d")[0].text == PARAGRAPHS["en"][0]


@pytest.mark.parametrize("language", PARAGRAPHS)
@pytest.mark.parametrize("layout", ["one column", "two columns", "drawn across", "rotated"])
def test_a_pdf_gives_its_paragraphs_without_heads_or_page_numbers(read_file, language, layout):
    lines = [line for lines in wrapped(language, 32 if language == "en" else 20) for line in lines]
    columns, pages = 1 if layout == "one column" else 2, []
    for start in range(0, len(lines), 4 * columns):
        some = enumerate(lines[start : start + 4 * columns])
        body = [(50 + 250 * (n // 4), 100 + 12 * (n % 4), line) for n, line in some]
        body.sort(key=lambda line: line[1] * (layout == "drawn across"))
        pages.append([(50, 40, f"Board Minutes, page {len(pages) + 1}"), *body, (300, 760, "7")])
    [document] = read_file("a.pdf", pdf(*pages, rotated=layout == "rotated"), "d")
    assert document.text.split("\n") == PARAGRAPHS[language]


def test_a_pdf_s_hyphens_and_tables(read_file):
    lines = ["The board met and spoke of the wind tur-", "bine, and of the berths in this table."]
    cells = [(50, 140, "north quay"), (200, 140, "tug"), (50, 152, "Dry dock"), (200, 152, "barge")]
    page = [(50, 100, lines[0]), (50, 112, lines[1]), *cells]
    assert read_file("a.pdf", pdf(page), "d")[0].text.split("\n") == [
        "The board met and spoke of the wind turbine, and of the berths in this table.",
        "north quay\ttug",
        "Dry dock\tbarge",
    ]


@pytest.mark.parametrize("language", PARAGRAPHS)
@pytest.mark.parametrize(
    ("x", "step"), [(30, 1), (62, 1), (30, 2), (400, 1)], ids=["left", "close", "some", "right"]
)
def test_a_pdf_s_line_numbers_are_dropped(read_file, language, x, step):
    lines = [line for lines in wrapped(language, 32) for line in lines]
    page = []
    for n, line in enumerate(lines, 1):
        number = [(x, 100 + 24 * n, str(n + 20))] * (n % step == 0)
        page += sorted([*number, (80, 100 + 24 * n, line)])
    [document] = read_file("a.pdf", pdf(page[:-4], page[-4:]) if step == 1 else pdf(page), "d")
    assert document.text.split("\n") == PARAGRAPHS[language]


def test_the_numbers_of_a_list_or_a_table_stay(read_file):
    rows = [(n, f"Berth {name} takes the ferries") for n, name in enumerate("ABCD", 2001)]
    page = [(x, n * 12 - 23900, str(cell)) for n, text in rows for x, cell in ((30, n), (99, text))]
    assert read_file("a.pdf", pdf(page), "d")[0].text == "\n".join(f"{n}\t{t}" for n, t in rows)


@pytest.mark.parametrize(
    ("first", "words", "lead"),
    [
        (1, "tug berths", []),
        (2011, "new berths were opened for the ferries", []),
        (1, "new berths were opened for the ferries", wrapped("en", 40)[0]),
    ],
    ids=["cells", "years", "under a paragraph"],
)
def test_numerals_stay_before_words_that_could_go_on(read_file, first, words, lead):
    rows = [f"{first + n} {words}" for n in range(4)]
    page = [(50, 100 + 12 * n, line) for n, line in enumerate(lead + rows)]
    assert read_file("a.pdf", pdf(page), "d")[0].text.split() == " ".join(lead + rows).split()


@pytest.mark.parametrize("language", PARAGRAPHS)
@pytest.mark.parametrize("is_column", [False, True])
def test_a_footnote_does_not_part_a_paragraph(read_file, language, is_column):
    lines, note = wrapped(language, 32)[0], (50, 170, "See the minutes.", 8)
    first = [(50, 100 + 12 * n, line) for n, line in enumerate(lines[:2])] + [note]
    rest = [(50 + 300 * is_column, 100 + 12 * n, line) for n, line in enumerate(lines[2:])]
    [document] = read_file("a.pdf", pdf(first + rest) if is_column else pdf(first, rest), "d")
    assert document.text.split("\n") == [PARAGRAPHS[language][0], "See the minutes."]


RAISED = {
    "The lock^12^ is shut.^3,4^": "The lock is shut.",
    "The EU^*^ and its tugs^iv^, in 2020^[7]^": "The EU and its tugs, in 2020",
    "Plan B^12^ and Annex C^1^ name s^-1^.": "Plan B and Annex C name s-1.",
    "^5^See the minutes.": "See the minutes.",
    "On the 4^th^, 10^6^ m^3^ had ^14^C and Ca^2+^.": "On the 4th, 10^6 m3 had 14C and Ca2+.",
    "岸电^1^系统": "岸电系统",
}


def test_raised_marks_of_notes_are_dropped(read_file):
    page, body = [], ""
    for row, line in enumerate(RAISED):
        x, runs = 50, []
        for n, text in enumerate(line.split("^")):
            size = 7 if n % 2 else 10
            page += [(x, 100 + 40 * row - 4 * (n % 2), text, size)] * bool(text)
            x += len(text) * size * (0.6 if text.isascii() else 1)
            runs.append(run(text, '<w:rStyle w:val="Mark"/>' * (n % 2)))
        body += paragraph(*runs)
    style = '<w:style w:styleId="Mark"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>'
    for name, content in (("a.pdf", pdf(page)), ("a.docx", docx(body, styles=style))):
        assert read_file(name, content, "d")[0].text.split() == " ".join(RAISED.values()).split()


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


BOX = f"<w:txbxContent>{paragraph('Tugs')}</w:txbxContent>"
SHOWN = {
    f"<w:fldSimple>{run('tidal')}</w:fldSimple>": "A tidal lock",
    f"<w:sdt><w:sdtContent><w:dir>{run('tidal')}</w:dir></w:sdtContent></w:sdt>": "A tidal lock",
    f"<w:moveFrom>{run('old')}</w:moveFrom><w:moveTo>{run('new')}</w:moveTo>": "A new lock",
    f"<w:ruby><w:rt>{run('zha')}</w:rt><w:rubyBase>{run('闸')}</w:rubyBase></w:ruby>": "A 闸 lock",
    '<w:r><w:fldChar><w:ffData><w:ddList><w:result w:val="1"/><w:listEntry w:val="wet"/>'
    '<w:listEntry w:val="dry"/></w:ddList></w:ffData></w:fldChar></w:r>': "A dry lock",
    "<m:oMath><m:r><m:t>x</m:t></m:r></m:oMath>": "A x lock",
    '<w:r><w:sym w:font="Symbol" w:char="F061"/></w:r>': "A α lock",
    run("secret", "<w:vanish/>") + run("dry", '<w:vanish w:val="0"/>'): "A dry lock",
    f'{run("dry")}<w:r><w:br w:type="page"/></w:r>{run("Sea")}': "A dry\nSea lock",
    f"{run('dry')}<w:r><w:drawing><a:shape>{BOX}</a:shape></w:drawing></w:r>": "A dry lock\nTugs",
    f"{run('dry')}<mc:AlternateContent><mc:Choice><w:drawing>{BOX}</w:drawing></mc:Choice>"
    f"<mc:Fallback><w:pict>{BOX}</w:pict></mc:Fallback></mc:AlternateContent>": "A dry lock\nTugs",
    f'{run("dry")}<w:pict><v:textpath string="Tugs"/></w:pict>': "A dry lock\nTugs",
    f'{run("dry")}<w:drawing><a:chart r:id="chart"/></w:drawing>': "A dry lock\nTugs",
    f'{run("dry")}<w:drawing><a:relIds r:dm="diagram"/></w:drawing>': "A dry lock\nTugs",
}


def test_word_s_fields_boxes_and_drawings_are_read(read_file):
    labels = '<pt idx="0"><v>Tugs</v></pt><pt idx="0"><v>4.5</v></pt>' * 2
    diagram = "<dataModel><pt><t><bodyPr/><p><r><t>Tugs</t></r></p></t></pt></dataModel>"
    linked = {"chart": f"<chart>{labels}</chart>", "diagram": diagram}
    body = "".join(paragraph("A ", xml, " lock") for xml in SHOWN)
    assert read_file("a.docx", docx(body, linked), "d")[0].text == "\n".join(SHOWN.values())


def test_what_is_embedded_in_a_word_file_is_read_in_its_place(read_file):
    html = f"<title>Export</title><p>{CHINESE}<sup>2</sup></p><p>Tugs\nidle.</p>".encode("gbk")
    head = b"Content-Type: text/html; charset=gbk\nContent-Transfer-Encoding: quoted-printable\n\n"
    archive = b"MIME-Version: 1.0\n" + head + quopri.encodestring(html)
    linked = {
        "a": html,
        "b": archive,
        "c": docx(paragraph("Inner.")),
        "d": "Plain.",
    }
    body = paragraph("Minutes") + "".join(f'<w:altChunk r:id="{name}"/>' for name in linked)
    lines = read_file("a.docx", docx(body, linked), "d")[0].text.split("\n")
    assert lines == ["Minutes", *[CHINESE, "Tugs idle."] * 2, "Inner.", "Plain."]


@pytest.mark.parametrize(
    ("xml", "parts", "kind"),
    [
        ('<w:altChunk r:id="a"/>', {"linked": {"a": r"{\rtf1 Tugs}"}}, "embedded files"),
        ("<w:object><v:OLEObject/></w:object>", {}, "embedded files"),
        ('<w:commentReference w:id="1"/>', {}, "comments"),
        ("", {"footer": paragraph("Draft")}, "headers and footers"),
    ],
)
def test_a_word_file_says_what_was_left_out(tmp_path, settings, xml, parts, kind):
    (path := tmp_path / "a.docx").write_bytes(docx(paragraph(ENGLISH) + xml, **parts))
    [document] = read(str(path), settings, "d", notices=(said := Notices()))
    assert document.text == ENGLISH
    assert said.take() == [f"Left out the {kind} of 1 document (such as {path})."]


@pytest.fixture
def quick(tmp_path):
    return QuickShell(tmp_path)


FIELD = docx(paragraph("The board of ", f"<w:fldSimple>{run('Kestrel')}</w:fldSimple>", " met."))
EXPORT = docx(paragraph("Minutes") + '<w:altChunk r:id="a"/>', {"a": f"<p>Kestrel: {ENGLISH}</p>"})
MARKED = pdf([(50, 100, "The board of Kestrel"), (170, 96, "1", 7)])


@pytest.mark.parametrize("is_forgotten", [False, True])
@pytest.mark.parametrize(
    ("name", "content", "former", "is_replaced"),
    [
        ("a.docx", FIELD, "The board of  met.", False),
        ("a.pdf", MARKED, "The board of Kestrel1", False),
        ("a.docx", EXPORT, "Minutes", True),
    ],
    ids=["field", "mark", "embedded"],
)
def test_a_file_that_version_0_2_fed_does_not_count_again(
    quick, name, content, former, is_replaced, is_forgotten
):
    then = {"id": f"{name}#{short_digest(former)}", "text": former}
    quick.write("then.jsonl", then)
    quick("feed", "then.jsonl", "--domain", "d")
    if is_forgotten:
        quick("forget", "--id", then["id"], "--yes")
    (quick.folder / name).write_bytes(content)
    for _ in range(2):
        quick("feed", name, "--domain", "d")
        found = quick.json("search", "board OR minutes")
        assert len(found) == (not is_forgotten)
        assert len(quick.json("search", "kestrel")) == (is_replaced and not is_forgotten)


def test_a_file_s_former_reading_goes_through_kafka(read_file, settings):
    [document] = read_file("a.docx", FIELD, "d")
    assert parse_record(document.to_json(), settings, canonical=True) == document


def test_feed_and_rising_say_what_is_undated(quick):
    quick.write("a.csv", "text,date", "Tugs idle.,", "The dock is dry.,", "It rains.,2024-01-05")
    assert "No time for 2 documents" in quick("feed", "a.csv", "--domain", "d").stderr
    assert "No time" not in quick("feed", "a.csv", "--domain", "d").stderr
    for more in ([], ["--overall"]):
        assert "2 documents have no time" in quick.json("rising", *more)[0]["note"]


def test_a_word_file_gives_what_its_reader_sees(read_file):
    changes = (
        "<w:del><w:r><w:delText>old</w:delText></w:r></w:del>"
        "<w:ins><w:r><w:t>bine</w:t></w:r></w:ins>"
    )
    note = '<w:r><w:footnoteReference w:id="2"/></w:r>'
    cells = "".join(f"<w:tc>{paragraph(text)}</w:tc>" for text in (CHINESE, "tug"))
    table = f"<w:tbl><w:tr>{cells}</w:tr></w:tbl>"
    content = docx(
        paragraph("Wind tur", changes, note, ", R&amp;D") + table,
        footnotes=f'<w:footnote w:id="2">{paragraph(ENGLISH)}</w:footnote>',
        hdr=paragraph("Board Minutes"),
    )
    [document] = read_file("a.docx", content, "d")
    assert document.text.split("\n") == ["Wind turbine, R&D", CHINESE, "tug", ENGLISH]


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<01><01>]"
PAGE = [(50, 100, "Tugs idle.")]
UNREADABLE = {
    "scan.pdf": (pdf(None, None), "may be a scan"),
    "locked.pdf": (pdf(PAGE, trailer=LOCK), "encrypted"),
    "cut.pdf": (pdf(PAGE)[:60], "damaged"),
    "login.pdf": (b"<html><p>Please sign in.</p></html>", "something else"),
    "locked.docx": (b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"),
    "cut.docx": (docx(paragraph(ENGLISH))[:-30], "damaged"),
    "broken.docx": (docx("<w:p>"), "damaged"),
    "deep.docx": (docx("<w:sdt>" * 999 + "</w:sdt>" * 999), "nested too deeply"),
    "huge.docx": (docx(" " * limits.MAX_WORD_BYTES), "unpacks to over 16 MB"),
}


def test_in_a_folder_each_unreadable_file_says_why_and_costs_only_itself(tmp_path, settings):
    files = {name: content for name, (content, _) in UNREADABLE.items()}
    files |= {"y.PDF": pdf(PAGE, None), "z.docx": docx(paragraph(CHINESE)), "~$z.docx": b"lock"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    *rejections, partly_scanned, word = read(str(tmp_path), settings, notices=(said := Notices()))
    for name, rejection in zip(sorted(UNREADABLE), rejections, strict=True):
        assert rejection.where.endswith(name) and UNREADABLE[name][1] in rejection.reason
    assert (partly_scanned.text, word.text) == ("Tugs idle.", CHINESE)
    assert "only pictures" in said.take()[0]


@pytest.mark.parametrize(
    ("limit", "value", "name", "message"),
    [
        ("MAX_OFFICE_BYTES", 100, "a.pdf", "it is larger than"),
        ("MAX_RECORD_BYTES", 5, "a.pdf", "its text is larger than"),
        ("MAX_CONVERSION_SECONDS", 0, "a.pdf", "takes over 0 seconds"),
        ("MAX_CONVERSION_BYTES", 100 * limits.MB, "a.docx", "takes over 100 MB of memory"),
    ],
)
def test_limits(read_file, monkeypatch, limit, value, name, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(StreamtermError, match=message):
        read_file(name, pdf(PAGE) if name == "a.pdf" else docx("<w:p/>" * 900_000), "d")


def test_the_text_that_a_word_file_includes_has_the_same_limit(read_file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 2000)
    with pytest.raises(StreamtermError, match="its text is larger than"):
        read_file("a.docx", docx('<w:altChunk r:id="a"/>', {"a": "Tugs idle. " * 300}), "d")


def test_what_is_new_in_a_folder_since_last_week(shell):
    (folder := shell.folder / "reports").mkdir()
    for day in range(1, 29):
        news = "The tidal lagoon is open. " * (day > 24)
        (path := folder / f"{day}.txt").write_text(news + prose(day, 6))
        os.utime(path, (0, datetime(2024, 2, day, 12, tzinfo=UTC).timestamp()))
    shell("feed", "reports", "--time", "modified")
    [rising] = shell.json("rising", "--window", "7d")
    assert (rising["documents"], rising["terms"][0]["term"]) == (7, "tidal lagoon")


def test_a_given_day_dates_only_what_is_new_and_has_no_time(shell):
    rows = ["text,date", "Tugs idle.,", "The lock is shut.,2024-01-05"]
    for day, more in (("2024-02-01", []), ("2024-02-08", ["The dock is dry.,"])):
        shell.write("a.csv", *rows, *more)
        shell("feed", "a.csv", "--domain", "d", "--time", day)
    found = [*shell.json("search", "tugs"), *shell.json("search", "is")]
    assert [match["time"][:10] for match in found] == ["2024-02-01", "2024-02-08", "2024-01-05"]
    assert "write modified" in shell("feed", "a.csv", "--time", "soon", status=2).stderr
