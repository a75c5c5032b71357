"""Parses times as people write them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import Literal
from zoneinfo import ZoneInfo, available_timezones

from streamterm.limits import MAX_TIME
from streamterm.sources.problems import BadRecord

Time = datetime | Literal["undated"] | None

_NO_TIME = frozenset({"", "-", "n/a", "na", "nan", "nat", "none", "null", "0000-00-00 00:00:00"})
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_COMPACT_DATE = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:\d\d){0,3}")
_CHINESE_DATE = re.compile(r"(\d{4})\s*年\s*(\d\d?)\s*月\s*(\d\d?)\s*[日号號]?")
_CHINESE_CLOCK = re.compile(r"(\d\d?)[时時点點](?:(\d\d?)分?)?(?:(\d\d?)秒)?")
_CHINESE_HALF = re.compile(r"(上午|早上|早晨|凌晨|中午|下午|晚上)\s*(\d\d?)(?=:)")
_CHINESE_WEEKDAY = re.compile(r"\(?(?:星期|[周週])[一二三四五六日天]\)?")
# To POSIX, and so to dateutil, GMT+8 is west of Greenwich. Nobody who writes it means that.
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC)\s?(?=[+-]\d)")
# JavaScript and Go follow the offset with the zone's name, which adds nothing.
_AFTER_OFFSET = re.compile(r"(?<=[+-]\d{4}) (?:\(.*\)|[A-Z]{3,4})$")
_YEAR_FIRST = re.compile(r"^\d{4}|(?<!\d)\d{4}[-/.]\d\d?[-/.]\d")
_SHORT_YEAR = re.compile(r"(?<![\d:./-])\d\d([-/])\d\d?\1\d\d?(?![\d:./-])")
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([-/.])(\d\d?)\2(\d\d?|\d{4})(?![\d:/-])")
_FORMATS = {"dmy": "%d/%m/%Y", "mdy": "%m/%d/%Y", "ymd": "%y/%m/%d"}
# The likeliest meaning of letters that have several, and those that the tz database leaves out.
_ZONE_HOURS = {
    "UT": 0, "Z": 0, "BST": 1, "CST": -6, "CDT": -5, "IST": 5.5, "PST": -8, "ART": -3, "BRT": -3,
    "CLT": -4, "COT": -5, "GST": 4, "ICT": 7, "IRST": 3.5, "MYT": 8, "NPT": 5.75, "PHT": 8,
    "SGT": 8, "TRT": 3,
}  # fmt: skip
_AMERICAN_ZONES = {"ET": "America/New_York", "CT": "America/Chicago", "PT": "America/Los_Angeles"}


class AmbiguousTime(BadRecord):
    """The day and the month could be either way round."""


def parse_time(value: object, zone: tzinfo, time_format: str | None = None) -> Time:
    """Return a time, or None for a missing one or a placeholder such as 1970. Raises BadRecord."""
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, str | int | float | date):
        raise BadRecord("time is neither text nor a number")
    text = str(value).strip()
    if len(text) > MAX_TIME:
        raise BadRecord(f"time is longer than {MAX_TIME} characters")
    if (word := text.lower()) in _NO_TIME:
        return None
    if word == "undated":
        return "undated"
    try:
        moment = _parse(text, zone, time_format)
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=zone)
        # The zero of Unix, in any zone, or the zero and the end of time in Go and .NET.
        year = moment.year
        if year in (1, 9999) or (year <= 1970 and abs(moment - _EPOCH).total_seconds() <= 86400):
            return None
        # RFC 3339 cannot write the odd seconds in the offsets of a century ago.
        offset = moment.utcoffset()
        return moment.astimezone(UTC) if offset and offset.total_seconds() % 60 else moment
    except BadRecord:
        raise
    except (ValueError, ArithmeticError, OSError):
        raise BadRecord(
            f"time {text!r} is not a date: write 2024-05-28T08:30, or set time_format"
        ) from None


def settled_format(times: Iterable[str]) -> str | None:
    """Return a `time_format` with the one order of day, month and year that fits all the times."""
    possible, this_year = set(_FORMATS), datetime.now(UTC).year
    for day in filter(None, map(_NUMERIC_DATE.search, times)):
        first, second, last = int(day[1]), int(day[3]), int(day[4])
        fits = set()
        if last > 99 or not this_year < 2000 + last < this_year + 50:
            fits |= {"dmy"} if first <= 31 and second <= 12 else set()
            fits |= {"mdy"} if second <= 31 and first <= 12 else set()
        if _SHORT_YEAR.search(day[0]) and second <= 12 and last <= 31:
            fits |= {"ymd"} if 2000 + first <= this_year else set()
        possible &= fits or possible  # a date that fits no order is only a mistake
    return _FORMATS[possible.pop()] if len(possible) == 1 else None


def _parse(text: str, zone: tzinfo, time_format: str | None) -> datetime:
    if time_format:
        with suppress(ValueError, re.error):  # other sources still write ISO
            return datetime.strptime(text, time_format)  # noqa: DTZ007
    if not _NUMBER.fullmatch(text):
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    elif not _COMPACT_DATE.fullmatch(text):
        return _from_number(float(text), zone)
    elif len(text) == 10:  # to the hour, which dateutil does not know
        text += "00"
    return _from_words(text, zone, time_format)


def _from_number(number: float, zone: tzinfo) -> datetime:
    if number <= 0:
        return _EPOCH
    if 25569 <= number < 73051:  # a spreadsheet's count of days, from 1970 to 2099
        return datetime(1899, 12, 30, tzinfo=zone) + timedelta(seconds=round(number * 86400))
    if number < 1e8:
        raise ValueError("a year or a month, with no day")
    while 1e11 <= number < 1e20:  # milliseconds, microseconds or nanoseconds
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _from_words(text: str, zone: tzinfo, time_format: str | None) -> datetime:
    from dateutil import parser

    def zone_of(name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if named := zone if name is None else _zone_named(name, zone):
            return named
        raise BadRecord(f"the zone {name} is unknown: write an offset, such as +0530")

    def reading(default: datetime, order: str) -> datetime:
        return parser.parse(
            text,
            default=default,
            dayfirst=order == "dmy",
            yearfirst=order == "ymd",
            tzinfos=zone_of,
        )

    text = _NAMED_OFFSET.sub(" ", _AFTER_OFFSET.sub("", _without_chinese(text)))
    first, *others = _orders(text, time_format)
    moment = reading(datetime(2000, 1, 1, tzinfo=zone), first)
    # Whatever the text leaves out, dateutil takes from the default.
    if moment != reading(datetime(2004, 3, 3, tzinfo=zone), first):
        raise ValueError("part of the date is missing")
    if 1 < moment.year < 1000:
        raise ValueError("a year of another calendar, such as Taiwan's")
    for order in others:
        other = reading(moment, order)
        if other != moment and (order != "ymd" or other.year <= datetime.now(zone).year):
            formats = "%y/%m/%d or %d/%m/%y" if order == "ymd" else "%d/%m/%Y or %m/%d/%Y"
            raise AmbiguousTime(f"time {text!r} is ambiguous: set time_format, such as {formats}")
    return moment


def _orders(text: str, time_format: str | None) -> list[str]:
    """Return the orders that the day, month and year could be in."""
    if _YEAR_FIRST.search(text):
        return ["ymd"]
    short = _SHORT_YEAR.search(text)
    # A format settles the order even where it does not fit, as when a row has no clock.
    stated = "".join(re.findall("%([dmy])", (time_format or "").replace("%Y", "%y")))
    if stated in ("dmy", "mdy") or (short and stated == "ymd"):
        return [stated]
    # Excel in China writes 24/05/28 for the day that Europe writes as 28/05/24.
    return ["mdy", "dmy", "ymd"] if short else ["mdy", "dmy"]


def _without_chinese(text: str) -> str:
    text = _CHINESE_WEEKDAY.sub(" ", unicodedata.normalize("NFKC", text))
    text = _CHINESE_DATE.sub(r"\1-\2-\3 ", text)
    text = _CHINESE_CLOCK.sub(lambda clock: ":".join(n or "00" for n in clock.groups()), text)
    return _CHINESE_HALF.sub(lambda half: f" {_hour(half[1], int(half[2]))}", text).strip()


def _hour(part_of_day: str, hour: int) -> int:
    if part_of_day == "中午":
        return hour + 12 if hour < 3 else hour
    if part_of_day in ("下午", "晚上"):
        return hour + 12 if hour < 12 or (hour, part_of_day) == (12, "晚上") else hour
    return hour % 12


def _zone_named(letters: str, user_zone: tzinfo) -> tzinfo | None:
    """Return the zone that letters such as EST mean. The user's zone has first claim to them."""
    if (offset := dict(_abbreviations(user_zone)).get(letters)) is not None:
        return timezone(offset)
    if letters in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[letters]))
    if letters in _AMERICAN_ZONES:
        return ZoneInfo(_AMERICAN_ZONES[letters])
    offsets = _offsets_by_letters().get(letters)
    return timezone(offsets.most_common(1)[0][0]) if offsets else None


def _abbreviations(zone: tzinfo) -> Iterator[tuple[str | None, timedelta]]:
    """Yield a zone's letters and offset, in winter and in summer."""
    for month in (1, 7):
        moment = datetime(datetime.now(UTC).year, month, 15, tzinfo=zone)
        yield moment.tzname(), moment.utcoffset() or timedelta()


@cache
def _offsets_by_letters() -> dict[str | None, Counter[timedelta]]:
    offsets: dict[str | None, Counter[timedelta]] = defaultdict(Counter)
    for key in sorted(available_timezones()):
        for letters, offset in _abbreviations(ZoneInfo(key)):
            offsets[letters][offset] += 1
    return offsets
