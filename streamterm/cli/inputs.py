"""Reads the sources on a command line, and reports progress, rejected records and failure."""

import atexit
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date
from io import TextIOWrapper
from typing import TYPE_CHECKING, Literal, Self

from streamterm.cli.output import plural, tell
from streamterm.errors import StreamtermError
from streamterm.models.documents import Document, Parsed, Rejection
from streamterm.settings import Settings

if TYPE_CHECKING:
    from streamterm.sources.following.tailing import Bookmark


class Inputs:
    """This reads several sources. One that cannot be read costs the others nothing."""

    def __init__(
        self,
        settings: Settings,
        locations: Sequence[str],
        domain: str | None,
        *,
        prints_results: bool = False,
        time: date | Literal["modified"] | None = None,
        bookmarks: "dict[str, Bookmark] | None" = None,
    ) -> None:
        from streamterm.sources import Notices

        self._notices, self._time, self._bookmarks = Notices(), time, bookmarks
        self._settings, self._locations, self._domain = settings, locations, domain
        # Results that scroll by on the same screen are progress enough, and would tear the bar.
        self._shows_bar = sys.stderr.isatty() and not (prints_results and sys.stdout.isatty())
        self._exits = ExitStack()
        self._advance: Callable[[int], None] | None = None
        self.accepted = self.rejected = 0
        self._unreadable: list[StreamtermError] = []
        if "-" in locations and isinstance(sys.stdin, TextIOWrapper):
            # After a signal, a thread may still be waiting on the pipe. Closing it would abort.
            atexit.register(sys.stdin.detach)

    def __enter__(self) -> Self:
        if self._shows_bar and "-" not in self._locations:
            self._advance = self._exits.enter_context(_reading_bar(self._locations))
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def records(self) -> Iterator[Parsed]:
        """Yield every source's records, and tell the user of each one that is rejected."""
        from streamterm.sources import read

        for location in self._locations:
            try:
                for record in read(
                    location,
                    self._settings,
                    self._domain,
                    time=self._time,
                    progress=self._advance,
                    notices=self._notices,
                    bookmarks=self._bookmarks,
                ):
                    if isinstance(record, Rejection):
                        self.rejected += 1
                        tell(f"Rejected {record.where}: {record.reason}")
                    else:
                        self.accepted += 1
                    yield record
            except StreamtermError as error:
                self._unreadable.append(error)

    @property
    def gave_nothing(self) -> bool:
        """Say whether an error is all that there is to report."""
        return bool(self._unreadable) and not (self.accepted or self.rejected)

    def documents(self) -> Iterator[Document]:
        """Yield only the records that are documents."""
        return (record for record in self.records() if isinstance(record, Document))

    def count_refused(self, rejected: int) -> None:
        """Take the store's tally of rejects, which includes any past its limit of domains."""
        refused = max(0, rejected - self.rejected)
        self.accepted, self.rejected = self.accepted - refused, self.rejected + refused

    def tell_notices(self) -> None:
        """Say what was read, but perhaps not as it was meant."""
        for sentence in self._notices.take():
            tell(sentence)

    def check(self, strict: bool) -> None:
        """Fail if a source was unreadable or every record was rejected; if `strict`, any."""
        if self._unreadable:
            *others, last = self._unreadable
            for error in others:
                tell(f"Error: {error}")
            raise last
        if self.rejected and not self.accepted:
            raise StreamtermError("Every record was rejected, for the reasons above.")
        if self.rejected and strict:
            raise StreamtermError(f"{plural(self.rejected, 'record')} rejected, under --strict.")


@contextmanager
def _reading_bar(locations: Sequence[str]) -> Iterator[Callable[[int], None]]:
    """Show a bar on standard error, and yield a function to call with each number of bytes read."""
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeElapsedColumn

    from streamterm.sources import size

    sizes = [size(location) for location in locations]
    total = None if None in sizes else sum(filter(None, sizes))
    columns = "{task.description}", BarColumn(), DownloadColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=total)
        yield lambda read: bar.advance(task, read)
