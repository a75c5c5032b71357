"""The API imports these modules on first use, as they load numpy, the taggers or kafka-python."""

# mypy: implicit-reexport
# ruff: noqa: F401

from typing import TYPE_CHECKING

from streamterm.importing import on_first_use

if TYPE_CHECKING:
    from streamterm import threads
    from streamterm.analysis import extract
    from streamterm.counting import committer, consumer, ingestion, marks, parts
    from streamterm.kafka import compacted, log
    from streamterm.publishing import (
        alerting,
        announcer,
        corrections,
        muting,
        publisher,
        reporting,
        subscribers,
    )
    from streamterm.query import brief, copies, counts, coverage, explain, history, scorer, search
    from streamterm.sources import python
else:
    __getattr__ = on_first_use(
        __name__,
        {
            "streamterm": "threads",
            "streamterm.analysis": "extract",
            "streamterm.counting": "committer consumer ingestion marks parts",
            "streamterm.kafka": "compacted log",
            "streamterm.publishing": (
                "alerting announcer corrections muting publisher reporting subscribers"
            ),
            "streamterm.query": "brief copies counts coverage explain history scorer search",
            "streamterm.sources": "python",
        },
    )
