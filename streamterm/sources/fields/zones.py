"""Finds the time zone that letters such as EST stand for."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

# The likeliest meaning of letters that have several, and those that the tz database leaves out.
_HOURS = {
    "UT": 0, "Z": 0, "BST": 1, "CST": -6, "CDT": -5, "IST": 5.5, "PST": -8, "ART": -3, "BRT": -3,
    "CLT": -4, "COT": -5, "GST": 4, "ICT": 7, "IRST": 3.5, "MYT": 8, "NPT": 5.75, "PHT": 8,
    "SGT": 8, "TRT": 3,
}  # fmt: skip
_AMERICAN = {"ET": "America/New_York", "CT": "America/Chicago", "PT": "America/Los_Angeles"}


def zone_named(letters: str, own: tzinfo) -> tzinfo | None:
    """Return the zone that the letters mean. Where they are the user's `own` zone's, it is that."""
    if (offset := dict(_names(own)).get(letters)) is not None:
        return timezone(offset)
    if letters in _HOURS:
        return timezone(timedelta(hours=_HOURS[letters]))
    if letters in _AMERICAN:
        return ZoneInfo(_AMERICAN[letters])
    offsets = _offsets().get(letters)
    return timezone(offsets.most_common(1)[0][0]) if offsets else None


def _names(zone: tzinfo) -> Iterator[tuple[str | None, timedelta]]:
    """Yield a zone's letters and offset, in winter and in summer."""
    for month in (1, 7):
        moment = datetime(datetime.now(UTC).year, month, 15, tzinfo=zone)
        yield moment.tzname(), moment.utcoffset() or timedelta()


@cache
def _offsets() -> dict[str | None, Counter[timedelta]]:
    found: dict[str | None, Counter[timedelta]] = defaultdict(Counter)
    for key in sorted(available_timezones()):
        for letters, offset in _names(ZoneInfo(key)):
            found[letters][offset] += 1
    return found
