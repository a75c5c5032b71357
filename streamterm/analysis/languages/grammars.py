"""Reads `grammars.toml`, which has the few facts of each language that no library gives."""

import tomllib
from pathlib import Path
from typing import Final, NamedTuple


class Grammar(NamedTuple):
    """One language's line of that file, which explains the fields."""

    code: str
    frequencies: str
    lemmas: str
    verbs: str = ""
    conjugated: str = ""
    nouns_too: bool = False
    verb_sign: str = ""
    derived: str = ""
    kept: str = ""
    syllables: bool = False
    links: str = ""
    articles: str = ""
    capital_nouns: bool = False
    dotless_i: bool = False


GRAMMARS: Final = {
    code: Grammar(**{"code": code, "frequencies": code, "lemmas": code} | facts)
    for code, facts in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}
