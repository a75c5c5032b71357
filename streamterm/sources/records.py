"""Checks one record, from Kafka or a file, and makes it a document."""

import dataclasses
import json
import re
from collections.abc import Mapping
from typing import Any

from streamterm import limits
from streamterm.models.documents import OVERALL, Correction, Document, Rejection
from streamterm.settings import Settings
from streamterm.sources.fields.dating import Dating
from streamterm.sources.fields.mapping import list_names, meaning_of, pick, unnamed_text
from streamterm.sources.fields.markup import DeepMarkup, plain_text
from streamterm.sources.fields.presets import NO_POST, service_fields
from streamterm.sources.fields.times import parse_time
from streamterm.sources.problems import BadRecord, Notices

TOO_LARGE = f"larger than {limits.MAX_RECORD_BYTES // limits.MB} MB"
TOO_DEEP = f"nested more than {limits.MAX_JSON_DEPTH} deep"
WORDLESS = "no text: it is a picture, a like or some other event"
_OTHER_TEXT = "if it is elsewhere, set fields.text"

# Not strict: a raw tab inside a string has only one meaning.
JSON = json.JSONDecoder(strict=False)
_NESTED = frozenset({dict, list})
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")
_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ufeff\u200b]+")


@dataclasses.dataclass(frozen=True)
class Origin:
    """An origin says where records come from, and what they inherit from there."""

    name: str
    """For messages, so it holds no secret."""
    settings: Settings
    domain: str | None = None
    folder: str | None = None
    address: str = ""
    """Where a response really came from, after any redirects. It holds no secret either."""
    content_type: str = ""
    expects_records: bool = False
    """Whether a page or a plain text here can only be a server's excuse."""
    notices: Notices = dataclasses.field(default_factory=Notices)
    file_dating: Dating | None = None
    """It knows how the file's other times are written."""

    @property
    def dating(self) -> Dating:
        """Return what reads the times of these records."""
        return self.file_dating or Dating(self.settings, self.notices)

    def document(
        self, record: Any, place: object = None, *, canonical: bool = False
    ) -> Document | Rejection:
        """Return a record's document, or its rejection. `place` is such as its line's number."""
        try:
            return to_document(record, self.settings, self.domain, canonical=canonical, origin=self)
        except BadRecord as error:
            return self.rejection(str(error), place)

    def rejection(self, reason: str, place: object = None) -> Rejection:
        """Return the rejection of the record at that place in this source."""
        return Rejection(self.name if place is None else f"{self.name}:{place}", reason)


def parse_record(
    raw: bytes, settings: Settings, domain: str | None = None, *, canonical: bool = False
) -> Document:
    """Return the document in a JSON record, with `domain` as the fallback. Raises only BadRecord.

    A `canonical` record is a Document's own JSON: it is checked, but not mapped or cleaned again.
    """
    if len(raw) > limits.MAX_RECORD_BYTES:
        raise BadRecord(TOO_LARGE)
    try:
        text = raw.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise BadRecord("not UTF-8") from None
    return to_document(parse_json(text), settings, domain, canonical=canonical)


def parse_json(text: str) -> Any:
    """Return the value that a text spells in JSON. Raises BadRecord with the reason."""
    if not text or text.isspace():
        raise BadRecord("empty")
    try:
        value = JSON.decode(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").lower()
        raise BadRecord(f"not JSON: {cause} at character {error.pos + 1}") from None
    except RecursionError:
        raise BadRecord(TOO_DEEP) from None
    except ValueError:
        raise BadRecord("a number has too many digits") from None
    return value


def to_document(
    record: Any,
    settings: Settings,
    domain: str | None = None,
    *,
    canonical: bool = False,
    origin: Origin | None = None,
) -> Document:
    """Check a record's fields, and return its document. Raises BadRecord.

    The domain is the record's own, else `domain`, else its category, else its folder.
    """
    if not isinstance(record, dict):
        raise BadRecord("not a JSON object")
    _check_depth(record)
    values = record if canonical else pick(record, settings.fields)
    title, text = _prose(values, "title"), _prose(values, "text")
    if title and not (canonical or "text" in values) and (name := _text_beside_title(record)):
        text = _writable(record[name])
        if origin:
            origin.notices.add(f"Took the text of {{}} from {list_names([name])}", _OTHER_TEXT)
    if not canonical:
        try:
            title, text = plain_text(title).strip(), plain_text(text).strip()
        except DeepMarkup as error:
            raise BadRecord(str(error)) from None
    if not (title.strip() or text.strip()):
        if not canonical and service_fields(record) is NO_POST:
            raise BadRecord(WORDLESS)
        named = canonical or any(_is_text(name) for name in record)
        mend = f" among {list_names(record)}: set fields.text to the name"
        raise BadRecord("no text" if named else f"no text{mend}")
    if len(title) > limits.MAX_TITLE:
        raise BadRecord(f"title is longer than {limits.MAX_TITLE} characters")
    domains = (
        _domains(values.get("domain"))
        or _domains(domain)
        or _domains(values.get("category"))
        or _domains(origin and origin.folder)
    )
    if not domains:
        if canonical or "domain" in record:
            raise BadRecord("no domain: give --domain")
        raise BadRecord(
            f"no domain among {list_names(record)}: give --domain, or set fields.domain"
        )
    try:
        if canonical:
            time = parse_time(values.get("time"), settings.timezone)
        else:
            dating = origin.dating if origin else Dating(settings)
            lead = title or text[:200]
            is_named = "time" in values
            time = dating.read(values["time"], lead) if is_named else dating.find(record, lead)
    except ValueError as error:
        raise BadRecord(str(error)) from None
    document = Document(
        id=_label(values.get("id"), "id", limits.MAX_ID),
        domain=domains[0] if len(domains) == 1 else domains,
        title=title,
        text=text,
        time=time,
        url=_label(values.get("url"), "url", limits.MAX_URL),
        source=_label(values.get("source"), "source", limits.MAX_SOURCE),
        former_source=_former_source(values),
    )
    if canonical and (replaces := _label(values.get("replaces"), "replaces", limits.MAX_ID)):
        document = Correction(**dict(document), replaces=replaces)
    # What is accepted here must fit in a record on Kafka. JSON spends up to 6 bytes a character.
    near_limit = len(text) > limits.MAX_RECORD_BYTES // 8
    if near_limit and len(document.model_dump_json(exclude_none=True).encode()) > (
        limits.MAX_RECORD_BYTES
    ):
        raise BadRecord(TOO_LARGE)
    return document


def _former_source(values: Mapping[str, Any]) -> str | None:
    source = values.get("former_source")
    if not isinstance(source, str) or len(source) > limits.MAX_SOURCE:
        return None
    return _label(source, "source", limits.MAX_SOURCE) or ""


def _text_beside_title(record: dict[str, Any]) -> str | None:
    """Name the field that holds the text, where only the title would be counted otherwise."""
    name = unnamed_text(record)
    return None if name is None or any(map(_is_text, record)) else name


def _is_text(name: str) -> bool:
    return (meaning := meaning_of(name)) is not None and meaning[0] == "text"


def _check_depth(record: dict[str, Any]) -> None:
    if _NESTED.isdisjoint(map(type, record.values())):
        return
    level: list[Any] = [record]
    for _ in range(limits.MAX_JSON_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise BadRecord(TOO_DEEP)


def _writable(text: str) -> str:
    """Return text without NULs, or the half of an emoji that is left when UTF-16 is cut short."""
    try:
        text.encode()  # several times as fast as the search
    except UnicodeEncodeError:
        return _UNWRITABLE.sub(" ", text)
    return text.replace("\0", " ")


def _prose(values: Mapping[str, Any], field: str) -> str:
    value = values.get(field)
    if value is None:
        return ""
    if isinstance(value, str):
        return _writable(value)
    if isinstance(value, list) and all(isinstance(paragraph, str) for paragraph in value):
        return _writable("\n".join(value))
    if type(value) in (int, float):
        return "" if value != value else str(value)  # pandas writes NaN for an empty cell
    raise BadRecord(f"{field} is not a string: set fields.{field} to the name of one")


def _label(value: object, field: str, longest: int) -> str | None:
    if isinstance(value, dict):  # MongoDB's ids, and a publisher with its details
        value = value.get("$oid") or value.get("name")
    if value is None or value != value:
        return None
    if type(value) not in (str, int, float):
        raise BadRecord(f"{field} is neither a string nor a number")
    label = _writable(str(value)).strip()
    if len(label) > longest:
        raise BadRecord(f"{field} is longer than {longest} characters")
    return label or None


def _domains(value: object) -> tuple[str, ...]:
    if value is None:
        return ()
    if type(value) is str and value.isalnum() and len(value) <= limits.MAX_DOMAIN:
        return (value,)  # as nearly all are, and it needs no cleaning
    names: dict[str, None] = {}
    for item in value if isinstance(value, list) else (value,):
        name = _label(item, "domain", limits.MAX_DOMAIN) or ""
        if name := _CONTROLS.sub(" ", name).strip():
            names[name] = None
        if len(names) > limits.MAX_DOMAINS_PER_RECORD:
            raise BadRecord(f"more than {limits.MAX_DOMAINS_PER_RECORD} domains")
    if OVERALL in names:
        raise BadRecord(f'the domain "{OVERALL}" is reserved for all domains as one')
    return tuple(names)
