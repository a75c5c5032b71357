"""Two lines may both have a remembered story's documents."""

from types import SimpleNamespace

import numpy as np

from streamterm.lists.story_ids import StoryDocuments, StoryIds
from streamterm.models.parts import DAY, Span


def test_the_line_that_kept_its_name_keeps_its_id():
    keys = np.arange(1, 41, dtype=np.uint64) << np.uint64(32)
    documents = SimpleNamespace(keys=keys, times=np.arange(40))
    nothing = SimpleNamespace(having=lambda _: np.arange(0))
    shelves, ids = SimpleNamespace(back_from=lambda _: iter([nothing])), StoryIds(None)

    def assign(*stories):
        return ids.assign(Span(0, DAY), {"news": (documents, stories)}, shelves)["news"]

    quarry = StoryDocuments("Elder Quarry", np.arange(20))
    (first,) = assign(quarry)
    larger, same = assign(StoryDocuments("Linden Pier", np.arange(40)), quarry)
    assert same == first != larger
