"""Types of option values."""

from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

import click

from streamterm.durations import parse_duration


class Window(click.ParamType):
    """A duration, or `all`, which becomes None."""

    name = "window"

    def __init__(self, allow_all: bool = True) -> None:
        self._allow_all = allow_all

    def convert(self, value: Any, param: Any, ctx: Any) -> timedelta | None:
        if self._allow_all and value.lower() == "all":
            return None
        try:
            return parse_duration(value)
        except ValueError as error:
            self.fail(f"{error}.", param, ctx)


class Moment(click.ParamType):
    """A date, or a date and a time."""

    name = "time"

    def convert(self, value: Any, param: Any, ctx: Any) -> date | datetime:
        spelled = value.strip().replace("/", "-")
        for parse in (date.fromisoformat, datetime.fromisoformat):
            with suppress(ValueError):
                if 1900 < (moment := parse(spelled)).year < 9000:
                    return moment
        raise click.BadParameter("write a date or a time, such as 2024-05-08 or 2024-05-08T14:00.")
