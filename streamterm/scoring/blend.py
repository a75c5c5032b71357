"""The default score: presence × contrast × rarity × productivity × wholeness."""

import numpy as np

from streamterm.scoring.wholeness import Candidates, P, wholeness
from streamterm.strings import Floats, Ints


def presence(count: Ints, documents: Ints, headlines: Ints) -> Floats:
    return (
        np.log1p(count + P["h"] * headlines) ** P["ll"]
        * np.log1p(documents) ** P["lld"]
        * count ** P["a"]
    )


def contrast(
    rate: Floats, count_elsewhere: Ints, words_elsewhere: Floats, general: Floats
) -> Floats:
    mu = 10 ** P["mu"]
    elsewhere = (count_elsewhere + mu * general) / (words_elsewhere + mu)
    return contrast_of(rate / (elsewhere + 10 ** P["floor"]))


def contrast_of(ratio: Floats) -> Floats:
    return np.log1p(ratio) ** P["con"]


def rarity(general: Floats) -> Floats:
    return np.log1p(10 ** P["sp0"] / general.clip(10 ** P["spf"])) ** P["spec"]


def factors(c: Candidates, contrasts: Floats, documents: int) -> dict[str, Floats]:
    is_new = c.shapes["is_chinese"] & ~c.shapes["is_known"] & ~c.listed
    attested = (c.documents / (c.documents + np.minimum(P["k"], documents / 20))) ** P[
        "ev"
    ] * np.exp(P["nov"])
    return {
        "presence": presence(c.count + P["q"] * c.quoted, c.documents, c.headlines),
        "contrast": contrasts,
        "rarity": rarity(c.shapes["frequency"]),
        "productivity": c.lr ** P["lr"],
        "wholeness": wholeness(c) * np.where(is_new, attested, 1),
    }


def product(factors: dict[str, Floats]) -> Floats:
    return np.prod(list(factors.values()), axis=0)


def page_blend(c: Candidates, contrasts: Floats, order: Ints) -> Floats:
    length = c.shapes["length"]
    form = np.exp(
        P["pmulti"] * ((length > 1) & ~c.shapes["is_chinese"])
        - P["plen"] * (length - 2).clip(0)
        - P["c2"] * (c.characters == 2)
    )
    return (
        product(factors(c, contrasts, 1))
        * (1 + order / 10) ** -P["order"]
        * form
        * c.count ** P["pa"]
    )
