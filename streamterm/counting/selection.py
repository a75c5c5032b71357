"""Finds the documents that a user names to `forget`, whether they are stored or only marked."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, Self, TypeVar

from streamterm.dedup.format_2 import former_url
from streamterm.dedup.links import canonical_url
from streamterm.models.documents import Document, host_of, short_digest
from streamterm.store.protocol import Store
from streamterm.store.snapshot import Snapshot, read_blocks

T = TypeVar("T")


class Names(NamedTuple):
    """Hashes of what a user may name a document by, each empty for nothing."""

    source: str
    host: str
    id: str
    place: str
    """Its link with any fragment."""
    link: str
    bare_link: str
    """Its link without even the parameters that are only sometimes trackers, such as `cid`."""

    @classmethod
    def of(cls, source: str | None = None, url: str | None = None, id: str | None = None) -> Self:
        """Hash a document's fields, or what the user has given for one of them."""
        outlets = (name.casefold().removeprefix("www.") for name in (source or "", host_of(url)))
        url = (url or (id if id and "://" in id else "")).strip()
        if url and "://" not in url:  # as a browser shows it
            url = f"https://{url}"
        link = canonical_url(url)
        bare_link = canonical_url(f"https://{former_url(url)}") if "?" in link else link
        place = canonical_url(url, fragment=True) if "#" in url else link
        names = *outlets, canonical_url(id, fragment=True), place, link, bare_link
        return cls._make(name and short_digest(name) for name in names)


class Selection(NamedTuple):
    """Selects the documents that have one of the sources, links and ids, where those are given."""

    sources: Sequence[str] = ()
    urls: Sequence[str] = ()
    ids: Sequence[str] = ()

    @classmethod
    def of(cls, *given: str | Sequence[str] | None) -> Self:
        """Take each field as one value, several or none. Raises ValueError if all are none."""
        fields = [[value] if isinstance(value, str) else list(value or ()) for value in given]
        if not any(fields):
            raise ValueError("Name the documents with source, url or id.")
        return cls(*fields)

    def documents(
        self, store: Store, snapshot: Snapshot, forgotten: Iterable[Names]
    ) -> Iterator[Document]:
        """Yield the stored documents that are selected, once for each domain that has them."""
        stored = (
            (Names.of(*fields), partial(block.document, place, part.domain))
            for part, block in read_blocks(store, snapshot.parts)
            for place, fields in enumerate(zip(block.sources, block.urls, block.ids, strict=True))
        )
        return (read() for read in self.among(stored, forgotten))

    def among(self, named: Iterable[tuple[Names, T]], gone: Iterable[Names] = ()) -> Iterator[T]:
        """Yield what is selected. A link that names one of those `gone` stands for no other."""
        sources = {Names.of(source=source).source for source in self.sources} - {""}
        ids = {Names.of(id=id).id for id in self.ids} - {""}
        urls = [Names.of(url=url) for url in self.urls]
        links = {url.link for url in urls} - {""}

        def fits(names: Names) -> bool:
            return (
                (not self.ids or names.id in ids)
                and (not self.sources or names.source in sources or names.host in sources)
                and (not urls or names.link in links or names.bare_link in links)
            )

        fitting: Iterable[tuple[Names, T]] = (pair for pair in named if fits(pair[0]))
        if not urls:
            return (item for _, item in fitting)
        fitting = list(fitting)
        every = {*(names for names, _ in fitting), *filter(fits, gone)}
        places = {place for url in urls for place in _places(url, every)}
        return (item for names, item in fitting if names.place in places)


def _places(url: Names, every: set[Names]) -> set[str]:
    """Return the places that a link stands for. Its fragment matters only if there are several."""
    places = {names.place for names in every if names.link == url.link}
    if not places:  # where it tells several documents apart, a doubtful parameter names the article
        places = {names.place for names in every if names.bare_link == url.link}
        return places if len(places) == 1 else set()
    return {url.place} if url.place != url.link and len(places) > 1 else places
