"""The API imports these modules on first use, load numpy, the taggers or kafka-python."""

# mypy: implicit-reexport
# ruff: noqa: F401

from typing import TYPE_CHECKING

from streamterm.importing import on_first_use

if TYPE_CHECKING:
    from streamterm import threads
    from streamterm.alerts import alerting, announcer
    from streamterm.analysis import extract
    from streamterm.counting import building, committer, consumer, ingestion, marks
    from streamterm.kafka import compacted, log
    from streamterm.lists import explain, muting, publisher, scorer, subscribers
    from streamterm.maintenance import corrections
    from streamterm.reports import brief, reporting
    from streamterm.search import coverage, history, originals, search
    from streamterm.sources import python
    from streamterm.windows import counts
else:
    __getattr__ = on_first_use(
        __name__,
        {
            "streamterm": "threads",
            "streamterm.analysis": "extract",
            "streamterm.counting": "committer consumer ingestion marks building",
            "streamterm.kafka": "compacted log",
            "streamterm.alerts": "alerting announcer",
            "streamterm.maintenance": "corrections",
            "streamterm.lists": "muting publisher subscribers explain scorer",
            "streamterm.reports": "reporting brief",
            "streamterm.search": "originals coverage history search",
            "streamterm.windows": "counts",
            "streamterm.sources": "python",
        },
    )
