"""Shows a progress bar on standard error, for a person at a terminal."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeElapsedColumn

from streamterm.sources import size


@contextmanager
def reading_bar(locations: Sequence[str]) -> Iterator[Callable[[int], None]]:
    """Show a bar, and yield a function to call with each number of bytes read."""
    sizes = [size(location) for location in locations]
    total = None if None in sizes else sum(filter(None, sizes))
    with Progress(
        "{task.description}",
        BarColumn(),
        DownloadColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("Reading", total=total)
        yield lambda read: bar.advance(task, read)
