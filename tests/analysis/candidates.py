"""Candidates with made-up counts, for the functions that judge them."""

import numpy as np

from streamterm.analysis.analyzer import Analyzer
from streamterm.analysis.shapes import Describer, containment
from streamterm.models.strings import Strings
from streamterm.scoring.wholeness import Candidates

ANALYZER = Analyzer()


def candidates(counts, **others):
    """Return the candidates and their keys, given how often each spelling occurs.

    Each occurs once in a document, stands free and is always spelled so. A keyword names a field,
    and gives other values for some of the spellings.
    """
    keys = ANALYZER.keys(list(counts))
    described = Describer(ANALYZER).describe(keys)
    zeros = dict.fromkeys(counts, 0)
    usual = {
        **dict.fromkeys(["count", "documents", "free", "rarest_word"], counts),
        **dict.fromkeys(["headlines", "quoted", "lr"], zeros),
        "listed": dict.fromkeys(counts, False),
        "capitalised": {name: n * (name != name.lower()) for name, n in counts.items()},
    }
    fields = {field: values | others.pop(field, {}) for field, values in usual.items()}
    assert not others
    pieces, containers = containment(Strings.of(keys))
    return Candidates(
        **{field: np.array([values[name] for name in counts]) for field, values in fields.items()},
        characters=described["characters"],
        shapes=described["shape"],
        pieces=pieces,
        containers=containers,
    ), keys
