"""The one spelling of a link by which documents are known.

Stored fingerprints and marks depend on all that is here. So it uses no library, whose next version
might spell a link otherwise, and a change to it must keep the old spelling, as `format_2` does.
"""

import re
from typing import Final
from urllib.parse import unquote

_LINK: Final = re.compile(r"(?is)https?://(?:www\.)?([^/?#]*)/?([^?#]*)\??([^#]*)#?(.*)")
_TRACKER: Final = re.compile(
    r"""(?:
        # Click ids, by the way that most are named, and then those that are named otherwise.
        [\w-]*(?:clid|cli?c?k[_-]?id) | gclsrc | [gw]braid | igsh(?:id)? | li_fat_id | epik
        | srsltid | mibextid | rdt_cid | sccid | tblci | dicbo | cjevent | awc | zanpid | ef_id
        | s_kwcid | (?:bd|gdt)_vid | _openstat
        # Campaigns, partners and visitors.
        | (?:utm|itm|mtm|pk|mc|ml|mkt|ga|gad|oly|vero|hsa|guce|_branch)_\w+
        | at_(?:medium|campaign|custom\d|link_\w+|ptr_name|format|bbc_team)
        | ns_(?:mchannel|source|campaign|linkname|fee) | wt[._]\w+ | _ga | _gl | _hsenc | _hsmi
        | __hs\w+ | __twitter_impression | xtor | spm | smid | smtyp | cmpid | ocid | ncid | ito
        | guccounter | ref_(?:src|url) | referr?er | partnerid | aff(?:iliate)?(?:_?id)?
        | (?:j|php)?sess(?:ion)?_?id
    )(?:=.*)?
    # With a word, as in ref=rss, these name a channel. With a number they may name the article.
    | (?:ref|source|src|medium|campaign|cmp)=\D*""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_SLUG: Final = re.compile(r"[^\W\d_]+(?:[-_][^\W\d_]+)+")
_ARTICLE: Final = re.compile(r"\d|\w[-_]\w+[-_]\w")


def canonical_url(url: str | None, *, fragment: bool = False) -> str:
    """Return a link without its scheme, its fragment and its tracking parameters.

    Unless `fragment` keeps any, only one that is a path stays, since `#/news/7` names a page.
    Text that is no link stays as it is.
    """
    if not url or "://" not in url or not (match := _LINK.match(url)):
        return url or ""
    host, path, query, place = match.groups()
    if ":" in host:
        host = host.removesuffix(":443").removesuffix(":80")
    if "%" in path:
        path = unquote(path, errors="backslashreplace")
    link = f"{host.lower()}/{path.rstrip('/')}"
    if query and (query := _untracked(query)):
        link += f"?{query}"
    if place and (fragment or ("/" in place[:2] and place.strip("!/"))):
        link += f"#{_untracked(place)}".removesuffix("#")
    return link


def names_an_article(url: str | None) -> bool:
    """Say whether a link has a number or a headline in it, unlike that of a site or a section."""
    return bool(_ARTICLE.search(canonical_url(url).partition("/")[2]))


def without_slug(link: str) -> str:
    """Return a canonical link without the words that a headline may have given it."""
    host, _, rest = link.partition("/")
    path, mark, query = rest.partition("?")
    folder, slash, name = path.rpartition("/")
    return f"{host}/{folder}{slash}{_SLUG.sub('', name)}{mark}{query}" if rest else link


def _untracked(query: str) -> str:
    parameters = query.replace("&amp;", "&").split("&")
    kept = (p for p in parameters if p and not _TRACKER.fullmatch(p))
    return "&".join(sorted(unquote(p, errors="backslashreplace") for p in kept))
