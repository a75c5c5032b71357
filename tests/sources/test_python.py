"""DataFrames go in and come out, and windows may be written as on the command line."""

import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from streamterm import Monitor
from streamterm.models.documents import Document
from streamterm.sources.python import read_objects

MOMENT = datetime(2022, 3, 14, 7, tzinfo=UTC)
COLUMNS = {
    "id": [1, None],
    "Title": ["Cranes", None],
    "text": ["Tugs idle.", "The lock is shut."],
    "domain": [["a", "b"], ["a"]],
    "date": [MOMENT, None],
}
FRAMES = {
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "pandas with NA": lambda: pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas with an index": lambda: pd.DataFrame(COLUMNS).set_index(["date", "id"]),
    "pandas by time": lambda: pd.DataFrame(COLUMNS).set_index("date").rename_axis(None),
    "pandas with arrays": lambda: pd.DataFrame(
        COLUMNS | {"domain": list(map(np.array, COLUMNS["domain"])), 7: [0.5, np.nan]}
    ),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "lazy polars": lambda: pl.LazyFrame(COLUMNS),
}


@pytest.mark.parametrize("name", FRAMES)
def test_each_row_of_a_frame_is_a_document(settings, name):
    assert list(read_objects(FRAMES[name](), settings)) == [
        Document(id="1", title="Cranes", text="Tugs idle.", domain=("a", "b"), time=MOMENT),
        Document(text="The lock is shut.", domain="a"),
    ]


def test_the_other_rows_of_a_frame_settle_the_order_of_day_and_month(settings):
    frame = pl.DataFrame({"domain": "d", "text": "t", "date": ["04.05.2022", "13.05.2022"]})
    assert [document.time.month for document in read_objects(frame, settings)] == [5, 5]


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_a_frame_goes_in_and_a_list_comes_out_as_one(library):
    with Monitor() as monitor:
        assert monitor.add(library.DataFrame(COLUMNS))["documents"] == 2
        [found] = monitor.top("a", window="all")
    frame = library.DataFrame(found.model_dump()["terms"])
    assert list(frame["term"]) == [entry.term for entry in found.terms] != []


def test_neither_library_is_imported_to_read_rows():
    script = "import sys, streamterm.sources.python; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pandas", "polars"} & set(loaded)


def test_windows_and_days_as_on_the_command_line(loaded):
    written = {"window": "3d", "at": "2025-03-15"}
    typed = {"window": timedelta(days=3), "at": date(2025, 3, 15)}
    with Monitor() as monitor:
        for ask in (monitor.top, monitor.rising, monitor.copies):
            assert ask(**written) == ask(**typed)
        for ask in (monitor.search, monitor.explain):
            assert ask("bridge", **written) == ask("bridge", **typed)
        assert monitor.top(**written) != monitor.top()
        assert monitor.counts("energy", window="all") == monitor.counts("energy", window=None)
        with pytest.raises(ValueError, match="a number and a unit"):
            monitor.rising(window="all")
        with pytest.raises(ValueError, match="write a date"):
            monitor.top(at="Monday")
