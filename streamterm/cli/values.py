"""These types read the values of options, and say what to write when one is wrong."""

from datetime import date, datetime, timedelta
from typing import Any

import click

from streamterm.durations import as_moment, parse_duration


class WholeNumber(click.ParamType[int]):
    """This reads a whole number within bounds. IntRange would print them in the help: `[x>=1]`."""

    name = "number"

    def __init__(self, least: int, most: int | None = None) -> None:
        self._range = click.IntRange(least, most)
        self._bounds = f"from {least} to {most}" if most else f"of {least} or more"

    def convert(self, value: Any, param: Any, ctx: Any) -> int:
        """Return the number, or fail with the bounds."""
        try:
            return self._range.convert(value, param, ctx)
        except click.BadParameter:
            self.fail(f"write a whole number {self._bounds}.", param, ctx)


class WindowType(click.ParamType[timedelta | None]):
    """This reads a duration, or `all`."""

    name = "window"

    def __init__(self, allow_all: bool = True) -> None:
        self._allow_all = allow_all

    def convert(self, value: Any, param: Any, ctx: Any) -> timedelta | None:
        """Return the duration, or None for `all`."""
        if self._allow_all and value.lower() == "all":
            return None
        try:
            return parse_duration(value)
        except ValueError as error:
            self.fail(f"{error}.", param, ctx)


class Days(click.ParamType[tuple[date, date]]):
    """This reads a first and a last day, with two dots between them, or one day."""

    name = "days"

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[date, date]:
        """Return the first day and the last, which are the same if one was given."""
        days = [Moment().convert(day, param, ctx) for day in value.split("..", 1)]
        first, last = days[0], days[-1]
        if not (first and last) or any(isinstance(day, datetime) for day in days):
            self.fail("write two dates, such as 2025-03-10..2025-03-17.", param, ctx)
        if last < first:
            self.fail("write the earlier day first.", param, ctx)
        return first, last


class Moment(click.ParamType[date | None]):
    """This reads a date, or a date and a time."""

    name = "time"

    def convert(self, value: Any, param: Any, ctx: Any) -> date | None:
        """Return a `date`, or a `datetime` if a time was given."""
        try:
            return as_moment(value)
        except ValueError as error:
            raise click.BadParameter(f"{error}.") from None
