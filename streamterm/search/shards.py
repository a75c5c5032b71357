"""A shard of the text index: a tantivy index of some documents, written once and never changed.

Its text fields have the tokens of `folding.py`, with positions. Each word is followed by a token
for its casing, so a phrase can ask for capitals in one word and not in the next. The words of an
inflected language are there in their dictionary forms, as `finding.py` explains.
"""

import os
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import pairwise, product
from pathlib import Path
from typing import Final

import numpy as np
import tantivy
from more_itertools import constrained_batches
from tantivy import Occur
from tantivy import Query as Tantivy
from xxhash import xxh3_64

from streamterm.analysis.languages.chinese.edges import is_common_pair, whole_pairs
from streamterm.analysis.languages.frequencies import package_file
from streamterm.errors import Damaged
from streamterm.models.parts import Part
from streamterm.models.strings import Ints, offsets, text_of
from streamterm.search.document_table import DocumentTable, Home, Origin
from streamterm.search.finding import SearchedTexts
from streamterm.search.folding import (
    LETTER,
    SINGLE,
    FoldedTexts,
    fold_texts,
    has_letter,
    is_in_word,
    kind_of,
)
from streamterm.search.phrases import Phrase, Wording
from streamterm.store.document_blobs import Block
from streamterm.store.encoding import seal, unseal
from streamterm.versions import code_version

BUCKET: Final = np.dtype(
    [("home", np.int32), ("hour", np.int32), ("documents", np.int32), ("tag", np.uint64)]
)
"""How many of a bucket's documents a shard has. If they completed the bucket, its tag is given."""

_CHARACTERS_AT_ONCE: Final = 200_000
_WRITER_BYTES: Final = 100_000_000
"""This is room for a whole shard, since a second segment would repeat the list of tokens."""
_HEADER: Final = "header"
_FIRST_CASING: Final = 0x100000
"""Casings are written as private characters from here on."""
# tantivy takes a line break for a space, and no half of a character beyond U+FFFF.
_STAND_INS: Final = {ord("\n"): 1} | {unit: unit + 0xE2800 for unit in range(0xD800, 0xE000)}
# Handing each hit to Python is slow. Adding up one bit for each gives 32 of them in a number.
_AS_BITS: Final = {
    "runs": {
        "terms": {"field": "run", "size": 65_000},
        "aggs": {"bits": {"sum": {"field": "bit"}}},
    }
}


class OtherVersion(Damaged):
    """Other code wrote this shard, so its tokens may not be this version's."""


class Shard:
    """An open shard. Several threads may search it."""

    def __init__(self, path: Path, *, verify: bool = False) -> None:
        """Open a shard. Raises Damaged if it is not whole, or another version wrote it.

        Its checksums are read if `verify` is set, or if a file may have changed since its writing.
        """
        self.name, self._path = path.name, path
        try:
            self._stats, header = _stats_of(path), unseal((path / _HEADER).read_bytes())
            is_as_written = header["stats"] == self._stats and not verify
            if header["version"] != _version():
                raise OtherVersion
            if not is_as_written and header["checksum"] != _checksum_of(path):
                raise Damaged
            rows, part_ids, self.buckets = (
                np.asarray(np.load(path / f"{name}.npy", "r"))
                for name in ("rows", "parts", "buckets")
            )
            index = tantivy.Index.open(str(path))
            index.config_reader("manual")
            self._searcher = index.searcher()
        except (OSError, ValueError) as error:
            raise Damaged from error
        origins = list(map(Origin._make, header["origins"]))
        homes = [Home(domain, tuple(domains)) for domain, domains in header["homes"]]
        self.table = DocumentTable(rows, origins, homes, part_ids)
        self.characters: int = header["characters"]
        self.first, self.last = header["times"]
        """The times of its earliest and its latest document."""

    def is_intact(self) -> bool:
        """Say whether its files are as they were when it was opened."""
        try:
            return _stats_of(self._path) == self._stats
        except OSError:
            return False

    @cached_property
    def bucket_names(self) -> list[tuple[str, int]]:
        """The domain and the hour of each of its `buckets`."""
        domains = [self.table.homes[home].domain for home in self.buckets["home"].tolist()]
        return list(zip(domains, self.buckets["hour"].tolist(), strict=True))

    def holders(self, phrase: Phrase, in_title: bool, domains: Sequence[str]) -> Ints:
        """Return the rows that hold a phrase, in order. Other domains' may be left out."""
        fields = ["title"] if in_title else ["title", "text"]
        choices = [query for wording in phrase for query in self._spelled(wording, fields)]
        if not choices:
            return np.zeros(0, np.int32)
        query = Tantivy.boolean_query([(Occur.Should, choice) for choice in choices])
        if domains:
            query = query.and_must_match(Tantivy.term_set_query(_schema(), "domain", [*domains]))
        sums = self._searcher.aggregate(query, _AS_BITS)["runs"]["buckets"]
        runs = np.zeros(len(self.table.rows) // 32 + 1 if sums else 0, "<u4")
        runs[[run["key"] for run in sums]] = [run["bits"]["value"] for run in sums]
        marks = np.unpackbits(runs.view(np.uint8), bitorder="little").view(np.bool_)
        return np.flatnonzero(marks).astype(np.int32)

    def _spelled(self, wording: Wording, fields: Sequence[str]) -> Iterator[Tantivy]:
        """Yield a query for each spelling of a wording in each field, if it has all the tokens."""
        (first, *_), *rest = wording.pieces
        if not rest and is_common_pair(first):
            return (yield from (_term(f"{field}_pairs", first) for field in fields))
        positions: list[Sequence[str]] = []
        casings = dict(wording.casings)
        for number, forms in enumerate(wording.pieces):
            kind = kind_of(forms[0][0]) if forms[0] else SINGLE
            positions += zip(forms[0].translate(_STAND_INS)) if kind == SINGLE else [forms]
            if has_letter(forms[0]):
                positions.append(
                    [chr(_FIRST_CASING + casings[number])] if number in casings else []
                )
        places = [place for place, tokens in enumerate(positions) if tokens]
        for field in fields:
            present = (
                [token for token in positions[place] if self._searcher.doc_freq(field, token)]
                for place in places
            )
            for tokens in product(*present):
                if len(tokens) == 1:
                    yield _term(field, tokens[0])
                else:
                    yield Tantivy.phrase_query(
                        _schema(), field, [*zip(places, tokens, strict=True)]
                    )


def write_shard(
    path: Path, documents: Sequence[tuple[Part, Block, int]], tags: Mapping[tuple[str, int], int]
) -> None:
    """Index documents in an empty folder. `tags` has those of the buckets that are then complete.

    Each document is given as its part, its block and its place.
    """
    # With each domain's documents together, a search in one of them skips the others at once.
    documents = sorted(documents, key=lambda document: document[0].domain)
    writer = tantivy.Index(_schema(), str(path)).writer(_WRITER_BYTES, 1)
    texts = (SearchedTexts.of([document[1:]]).texts for document in documents)
    row = characters = 0
    for batch in constrained_batches(
        texts, _CHARACTERS_AT_ONCE, get_len=lambda pair: len(pair[0]) + len(pair[1]), strict=False
    ):
        halves = [half for pair in batch for half in pair]
        folded, characters = fold_texts(halves), characters + sum(map(len, halves))
        tokens, pairs = _tokens_of(folded), _pairs_of(folded)
        for title, text, title_pairs, text_pairs in zip(
            tokens[::2], tokens[1::2], pairs[::2], pairs[1::2], strict=True
        ):
            entry = tantivy.Document()
            entry.add_text("title", title)
            entry.add_text("text", text)
            entry.add_text("title_pairs", title_pairs)
            entry.add_text("text_pairs", text_pairs)
            entry.add_text("domain", documents[row][0].domain)
            entry.add_unsigned("run", row // 32)
            entry.add_unsigned("bit", 1 << row % 32)
            writer.add_document(entry)
            row += 1
    writer.commit()
    writer.wait_merging_threads()

    table = DocumentTable.of(documents)
    buckets: dict[tuple[str, int], list[int]] = {}
    for (part, _, _), home in zip(documents, table.rows["home"].tolist(), strict=True):
        name = part.domain, part.hour
        buckets.setdefault(name, [home, part.hour, 0, tags.get(name, 0)])[2] += 1
    np.save(path / "rows.npy", table.rows)
    np.save(path / "parts.npy", table.part_ids)
    np.save(path / "buckets.npy", np.array(list(map(tuple, buckets.values())), BUCKET))
    header = {
        "version": _version(),
        "stats": _stats_of(path),
        "checksum": _checksum_of(path),
        "origins": table.origins,
        "homes": table.homes,
        "characters": characters,
        "times": [int(table.rows["time"].min()), int(table.rows["time"].max())],
    }
    (path / _HEADER).write_bytes(seal(header))


def _tokens_of(folded: FoldedTexts) -> list[str]:
    """Return each text with a space after each token, and a casing after each with a letter."""
    in_word = is_in_word(folded.kinds)
    starts, word_ends = np.flatnonzero(in_word[:-1] != in_word[1:]).reshape(-1, 2).T
    word_ends = word_ends[np.logical_or.reduceat(folded.kinds == LETTER, starts)]
    widths = (folded.kinds == SINGLE) + np.uint8(1)
    widths[word_ends] = 3
    places = offsets(widths)
    spaced = np.full(places[-1], ord(" "), np.uint32)
    spaced[places[:-1]] = _stand_ins().take(folded.units)
    casings = np.full(len(word_ends), _FIRST_CASING)
    casings[word_ends.searchsorted(folded.capitalised)] += folded.casings
    spaced[places[word_ends] + 2] = casings
    return _cut(text_of(spaced), places[folded.starts])


def _pairs_of(folded: FoldedTexts) -> list[str]:
    """Return, for each text, the common words of two characters that it holds as whole words."""
    places = np.flatnonzero(whole_pairs(folded.units))
    spaced = np.full((len(places), 3), ord(" "), np.uint32)
    spaced[:, 0], spaced[:, 1] = folded.units[places], folded.units[places + 1]
    return _cut(text_of(spaced.ravel()), 3 * places.searchsorted(folded.starts))


def _cut(text: str, starts: Ints) -> list[str]:
    return [text[start:end] for start, end in pairwise([*starts.tolist(), len(text)])]


def _term(field: str, token: str) -> Tantivy:
    return Tantivy.term_query(_schema(), field, token, "basic")


@cache
def _stand_ins() -> Ints:
    table = np.arange(1 << 16, dtype=np.uint32)
    table[list(_STAND_INS)] = list(_STAND_INS.values())
    return table


@cache
def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("title", "text"):
        builder.add_text_field(name, tokenizer_name="whitespace")
        builder.add_text_field(f"{name}_pairs", tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("domain", tokenizer_name="raw", index_option="basic")
    builder.add_unsigned_field("run", fast=True)
    builder.add_unsigned_field("bit", fast=True)
    return builder.build()


@cache
def _version() -> list[str]:
    """Return all that decides what a shard holds. The libraries' data is part of that."""
    import opencc

    code = code_version("search/*.py", "analysis/**/*.py", "analysis/**/*.toml", "*/tuning.py")
    return [
        code,
        unicodedata.unidata_version,
        package_file("simplemma", "__metadata__.py").read_text("utf-8"),
        *(str(vars(m)["__version__"]) for m in (tantivy, opencc)),
    ]


def _files_of(path: Path) -> list[os.DirEntry[str]]:
    """tantivy's readers make and touch its lock files, whose names begin with a dot."""
    with os.scandir(path) as entries:
        files = [entry for entry in entries if entry.name[0] != "." and entry.name != _HEADER]
    return sorted(files, key=lambda entry: entry.name)


def _stats_of(path: Path) -> list[list[int]]:
    stats = (entry.stat() for entry in _files_of(path))
    return [[stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns] for stat in stats]


def _checksum_of(path: Path) -> int:
    checksum = xxh3_64()
    for entry in _files_of(path):
        with Path(entry).open("rb") as file:
            while data := file.read(1 << 20):
                checksum.update(data)
    return checksum.intdigest()
