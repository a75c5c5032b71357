"""Lists on request: saved ones where there are any, and else scored ones. Light to import."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING

from streamterm.durations import RISING_WINDOW, TOP_WINDOW
from streamterm.lists.saved import Question, saved_or_scored
from streamterm.models.parts import DAY
from streamterm.models.updates import Method, TermList
from streamterm.windows.view import View

if TYPE_CHECKING:
    from streamterm.lists.scorer import Scorer


def top_lists(
    view: View,
    scorer: Callable[[], "Scorer"],
    domains: Sequence[str],
    window: timedelta | None,
    at: date | None,
    method: Method,
    limit: int,
    words: bool = False,
) -> list[TermList]:
    """Return the domains' top lists. `scorer` is called only if one has to be scored."""
    span = view.span(window, at)
    if (
        window != TOP_WINDOW
        or words
        or method != view.settings.method
        or not _is_worth_saving(view, at)
    ):
        return scorer().top(domains, span, method, limit, words)
    question = Question("top", span, method, max(limit, view.settings.limit))
    found = saved_or_scored(
        view, question, domains, lambda some: scorer().top(some, span, method, question.limit)
    )
    return [one.first(limit) for one in found]


def rising_lists(
    view: View,
    scorer: Callable[[], "Scorer"],
    domains: Sequence[str],
    window: timedelta,
    at: date | None,
    limit: int,
) -> list[TermList]:
    """Return the domains' rising lists. `scorer` is called only if one has to be scored."""
    span = view.span(window, at)
    if window != RISING_WINDOW or not _is_worth_saving(view, at):
        return scorer().rising(domains, span, limit)
    question = Question("rising", span, "rising", max(limit, view.settings.limit))
    found = saved_or_scored(
        view, question, domains, lambda some: scorer().rising(some, span, question.limit)
    )
    return [one.first(limit) for one in found]


def _is_worth_saving(view: View, at: date | None) -> bool:
    """Only the store's own days are saved, and the hour that `move` compares with.

    So queries cannot fill the store.
    """
    dated = view.snapshot.dated
    if at is None or dated is None:
        return False
    if isinstance(at, datetime):
        return view.span(None, at).end == dated.end - DAY
    day = view.span(timedelta(days=1), at)
    return dated.start < day.end and day.start < dated.end
