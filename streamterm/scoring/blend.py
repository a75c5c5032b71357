"""The default score: presence × contrast × rarity × productivity × wholeness.

docs/scores.md explains each factor, and how the numbers here were chosen.
"""

from typing import Final

import numpy as np

from streamterm.models.strings import Floats, Ints, Mask
from streamterm.scoring.wholeness import Candidates, wholeness

HEADLINE_WEIGHT: Final = 5
GENERAL_WORDS: Final = 100_000
"""General language joins the other domains as this many words, so a lone domain has a contrast."""
NEW_WORD_BONUS: Final = 3.7
NEW_WORD_DOCUMENTS: Final = 12
"""With so many documents, or a twentieth of a small domain's, a quarter of the bonus is earned."""


def presence(count: Ints, documents: Ints, headlines: Ints | int = 0) -> Floats:
    score: Floats = np.log1p(count + HEADLINE_WEIGHT * headlines) ** 1.5 * np.log1p(documents)
    return score


def contrast(
    rate: Floats, count_elsewhere: Ints | Floats, words_elsewhere: Floats, general: Floats
) -> Floats:
    """Rates, unlike idf, do not fade once every domain has used a term."""
    elsewhere = (count_elsewhere + GENERAL_WORDS * general) / (words_elsewhere + GENERAL_WORDS)
    return contrast_of(rate / (elsewhere + 1e-7))


def rough(
    count: Ints, documents: Ints, words: float, count_elsewhere: Floats, words_elsewhere: float
) -> Floats:
    """Return a score from counts alone, by which candidates are chosen for a closer look."""
    contrasts = contrast(count / words, count_elsewhere, np.array(words_elsewhere), np.array(1e-5))
    return presence(count, documents) * contrasts


def contrast_of(ratio: Floats) -> Floats:
    score: Floats = np.log1p(ratio) ** 1.2
    return score


def rarity(general: Floats) -> Floats:
    score: Floats = np.log1p(0.01 / general.clip(3e-7))
    return score


def factors(c: Candidates, contrasts: Floats, documents: int) -> dict[str, Floats]:
    # Chinese that is in no dictionary is a new word if many write it, and an accident if few do.
    attested = c.documents / (c.documents + np.minimum(NEW_WORD_DOCUMENTS, documents / 20))
    return {
        "presence": presence(c.count, c.documents, c.headlines),
        "contrast": contrasts,
        "rarity": rarity(c.shapes["frequency"]),
        "productivity": c.lr**0.1,
        "wholeness": wholeness(c) * np.where(_is_new(c), NEW_WORD_BONUS * attested**2, 1),
    }


def product(factors: dict[str, Floats]) -> Floats:
    score: Floats = np.prod(list(factors.values()), axis=0)
    return score


def page_blend(c: Candidates, contrasts: Floats, order: Ints) -> Floats:
    """One page has no other documents to attest a term, so place and form say more."""
    length, is_unspaced = c.shapes["length"], c.shapes["is_unspaced"]
    chinese_form = np.select([c.characters == 2, c.characters == 4], [0.5, 1.8], 1)
    form = np.where(is_unspaced, chinese_form, np.where(length > 1, 4.5, 1))
    score: Floats = (
        product(factors(c, contrasts, 1) | {"wholeness": wholeness(c)})
        * c.count**0.3
        * np.where(c.headlines, 1.8, 1)
        / (1 + order / 10)
        * np.where(c.listed, 4.5, form * 0.4 ** (length - 2).clip(0))
    )
    return score


def _is_new(c: Candidates) -> Mask:
    is_new: Mask = c.shapes["is_unspaced"] & ~c.shapes["is_known"] & ~c.listed
    return is_new
