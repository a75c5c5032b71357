"""Reads JSON Lines, and JSON that spans lines: arrays, and objects that wrap them."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

from streamterm.limits import MAX_RESPONSE_BYTES, MB
from streamterm.models.documents import Parsed, Rejection
from streamterm.sources.fields.mapping import pick
from streamterm.sources.formats.feeds import is_json_feed, read_json_feed
from streamterm.sources.formats.replies import has_further_pages, records_in, refusal_in
from streamterm.sources.problems import FURTHER_PAGES, BadRecord, BadSource
from streamterm.sources.records import JSON, TOO_DEEP, TOO_LARGE, WORDLESS, RecordOrigin, parse_json

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff\x1a]*")


def read_json_lines(lines: Iterable[str | None], origin: RecordOrigin) -> Iterator[Parsed]:
    """Yield the records in `bounded_lines`. A bad line is rejected, and costs no other line."""
    values = _ValueReader(origin)
    for number, line in enumerate(lines, 1):
        if line is None:
            yield origin.rejection(TOO_LARGE, number)
        # Files that were joined keep their byte-order marks, and DOS ends one with ^Z.
        elif line := line.strip().strip("\ufeff\x1a").removesuffix(","):
            try:
                value = parse_json(line)
            except BadRecord as error:
                yield origin.rejection(str(error), number)
            else:
                yield from values.read(value, number, is_reply=number == 1)
    values.finish()


def read_json(text: IO[str], origin: RecordOrigin) -> Iterator[Parsed]:
    """Yield the records of a JSON file, holding one at a time, so an array may be of any length."""
    buffer, position, line, brackets = "", 0, 1, 0
    values = _ValueReader(origin)
    while True:
        between = _BETWEEN_RECORDS.match(buffer, position)
        assert between  # it matches the empty string
        line += between[0].count("\n")
        brackets += between[0].count("[") - between[0].count("]")
        start = between.end()
        try:
            value, position = JSON.raw_decode(buffer, start)
        except json.JSONDecodeError as error:
            held = len(buffer) - start
            if held <= MAX_RESPONSE_BYTES and (more := text.read(max(MB, held))):
                buffer, position = buffer[start:] + more, 0
                continue
            if not held and not brackets:
                values.finish()
                return
            if held > MAX_RESPONSE_BYTES and error.pos > len(buffer) - MB:
                raise BadSource(f"the value at line {line} is {TOO_LARGE}") from None
            line += buffer.count("\n", start, error.pos)
            cause = error.msg.removesuffix(" at").lower()
            raise BadSource(
                f"line {line} is not JSON ({cause}), and nothing after it was read"
            ) from None
        except (RecursionError, ValueError):
            raise BadSource(f"line {line} is {TOO_DEEP}, or holds too long a number") from None
        yield from values.read(value, line, is_reply=not brackets)
        line += buffer.count("\n", start, position)


@dataclass
class _ValueReader:
    """Reads the JSON values of one source, which may be the pages of a reply in their order."""

    origin: RecordOrigin
    count: int = 0
    is_unfinished: bool = False

    def read(self, value: Any, line: int, *, is_reply: bool) -> Iterator[Parsed]:
        """Yield the records in a value. With `is_reply`, it may be a server's whole reply."""
        origin = self.origin
        if is_json_feed(value):
            self.is_unfinished = bool(value.get("next_url"))
            yield from read_json_feed(value, origin)
            return
        records = records_in(value, origin.settings.fields)
        if is_reply and not records and (refusal := refusal_in(value)):
            if origin.address:
                raise BadSource(f"the server answered with an error: {refusal!r}")
            if not pick(value, origin.settings.fields).get("time"):
                yield origin.rejection(f"it is a reply with an error: {refusal!r}", line)
                return
        if value == {} and (is_reply or origin.address):  # how some servers say they found nothing
            return
        if records is not None:
            self.count += len(records)
            self.is_unfinished = has_further_pages(value, records, self.count)
        for number, record in enumerate((value,) if records is None else records, 1):
            parsed = origin.document(record, line if records is None else f"{line}: item {number}")
            if type(parsed) is Rejection and parsed.reason == WORDLESS:
                origin.notices.add("Left out {} with no text, such as pictures and likes")
            else:
                yield parsed

    def finish(self) -> None:
        """Note it if the last reply said that there is more."""
        if self.is_unfinished:
            self.origin.notices.add(FURTHER_PAGES, self.origin.name)
