"""Finds a record's time, with what the rest of its source says about how times are written."""

import re
from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from functools import lru_cache
from typing import Any

from streamterm.limits import MAX_TIME
from streamterm.settings import Settings
from streamterm.sources.fields.mapping import fold, list_names, meaning_of
from streamterm.sources.fields.times import AmbiguousTime, Time, parse_time
from streamterm.sources.problems import BadRecord, Notices

_WRITTEN = re.compile(r"publi|^pub|creat|post|sent|issue|releas|发布|發[布佈表]|发表|创建|发送")
_ANY_TIME = re.compile(
    r"date|time|stamp|epoch|^(?:ts|day|when)$|(?:ed|event|create|post)ts$|(?:ed|sent)(?:at|on|utc|ms)?$|时间|時間|日期"
)
_HANDLED = re.compile(
    r"updat|modif|edit|chang|seen|crawl|fetch|scrap|index|collect|更新|修改|采集|抓取"
)
_OTHER_EVENT = re.compile(
    r"birth|born|^dob|^due|expir|deadline|until|^start|^begin|^end|valid|join|regist|^next|^user"
    r"|account|schedul|version|生日|出生|截止|到期|有效|注册|开始|结束"
)
_COUNTED = re.compile(r"(?:id|ids|no|number|count|size|bytes|views)$")
_ABOUT_THE_RECORD = {"meta", "metadata", "attributes", "properties", "dates", "info"}
_NEVER_DATES = frozenset({"id", "domain", "title", "text", "url", "source"})
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DATE = re.compile(
    r"(?:[a-z]{3,9},? )?(?:\d{4}[-/.年]\d\d?[-/.月]\d|\d{8}T\d\d"
    r"|\d\d?[-/]\d\d?[-/]\d\d|\d\d?\.\d\d?\.\d{4}"
    rf"|\d\d?(?:st|nd|rd|th)?[ -]{_MONTH},?[ -]\d\d|{_MONTH}\.? \d\d?\b.{{1,25}}\d{{4}})",
    re.IGNORECASE,
)
# A day as 20240528, with any clock; or Unix time since 2001, in seconds or a fraction of them.
_NUMBER = re.compile(r"20\d\d[01]\d[0-3]\d(?:\d\d){0,3}|1\d{9}(?:\d{3}){0,3}(?:\.\d+)?")
# A spreadsheet's count of days could as well be the milliseconds of a `response_time`.
_NUMBER_OR_DAYS = re.compile(rf"{_NUMBER.pattern}|[34]\d{{4}}(?:\.\d+)?")
_SURELY_A_DATE = re.compile(
    r"date$|^date|stamp|日期|(?:creat|post|pub|updat).*time|[布表建新论]时间"
)
_CLOCK = re.compile(r"\d\d?:[\d:.]+")
_CHINESE = re.compile(r"[\u4e00-\u9fff]")


class _Rank(IntEnum):
    """Ranks a date by its field's name. The first rank is likeliest to be the document's time."""

    WRITTEN = 0
    ANY_TIME = 1
    HANDLED = 2
    NOTHING = 3
    OTHER_EVENT = 4


class TimeReader:
    """Reads the times of one source.

    `survey` returns the `time_format` that all of the source's times agree on, if there is one.
    """

    def __init__(
        self,
        settings: Settings,
        notices: Notices | None = None,
        survey: Callable[[], str | None] | None = None,
    ) -> None:
        self._settings, self._notices, self._survey = settings, notices, survey

    def read(self, value: object, text: str = "") -> Time:
        """Return the time of a document with that text. Raises BadRecord."""
        if type(value) is str and "CST" in value and _CHINESE.search(text):
            value = re.sub(r"(?<![+-]\d{4} )CST", "+0800", value)  # China's, not Chicago's
        elif type(value) is dict and "$date" in value:  # MongoDB's
            value = value["$date"]
            value = value.get("$numberLong") if type(value) is dict else value
        try:
            return parse_time(value, self._settings.timezone, self._settings.time_format)
        except AmbiguousTime:
            if settled := self._survey and self._survey():
                return parse_time(value, self._settings.timezone, settled)
            raise

    def find(self, record: Mapping[str, Any], text: str = "") -> Time:
        """Return the time of a record that has it under none of the usual names.

        Nobody said that the field is the time, so one that cannot be read rejects nothing.
        """
        if _NEVER_DATES.issuperset(record):
            return None
        dates = sorted(_dates_in(record), key=lambda date: date[0])
        if not dates:
            return None
        rank, name, value = dates[0]
        rivals = {str(date[2]) for date in dates if date[0] == rank}
        is_unclear = rank in (_Rank.ANY_TIME, _Rank.NOTHING) and len(rivals) > 1
        if is_unclear or rank == _Rank.OTHER_EVENT:
            names = list_names(date[1] for date in dates)
            self.unused(f"if it is in {names}, set fields.time to the name")
            return None
        try:
            return self.read(value, text)
        except BadRecord as error:
            self.unused(f"{list_names([name])} cannot be read", str(error))
            return None

    def unused(self, reason: str, example: str = "") -> None:
        """Note that a document has a date which is not used."""
        if self._notices is not None:
            self._notices.add(f"No time for {{}}: {reason}", example)


class TimeSurvey(TimeReader):
    """Collects a source's times as they are written, so that their format can be inferred."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.times: set[str] = set()

    def read(self, value: object, text: str = "") -> Time:
        """Note how a time is written, and return no time."""
        if isinstance(value, str):
            self.times.add(_CLOCK.sub("", value[:MAX_TIME]))  # so the set has one a day
        return None


def _dates_in(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[_Rank, str, object]]:
    """Yield the rank, name and value of each field that holds a date."""
    for name, value in record.items():
        rank, numbers = _rank(name[:100])
        if rank is None:
            continue
        if type(value) is dict:
            if "$date" in value:
                yield rank, prefix + name, value
            elif not prefix and name.lower() in _ABOUT_THE_RECORD:
                yield from _dates_in(value, f"{name}.")
        elif type(value) not in (list, bool) and value:
            text = str(value)[: MAX_TIME + 1].strip()
            if len(text) <= MAX_TIME and (
                _DATE.match(text) or (numbers and numbers.fullmatch(text))
            ):
                yield rank, prefix + name, value


@lru_cache(maxsize=4096)
def _rank(name: str) -> tuple[_Rank | None, re.Pattern[str] | None]:
    """Return how likely a date of this name is the document's, and which numbers are dates."""
    folded, meaning = fold(name), meaning_of(name)
    if meaning and meaning[0] != "time":
        return None, None
    is_named = bool(_ANY_TIME.search(folded))
    numbers = _NUMBER if is_named and not _COUNTED.search(folded) else None
    if numbers and _SURELY_A_DATE.search(folded):
        numbers = _NUMBER_OR_DAYS
    if _OTHER_EVENT.search(folded):
        return _Rank.OTHER_EVENT, numbers
    if _HANDLED.search(folded):
        return _Rank.HANDLED, numbers
    if _WRITTEN.search(folded):
        return _Rank.WRITTEN, numbers
    return _Rank.ANY_TIME if is_named else _Rank.NOTHING, numbers
