"""Finds which of a record's own names holds each field of a document."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from math import inf
from typing import Any

from more_itertools import collapse

from streamterm.models.documents import host_of
from streamterm.sources.fields.presets import service_fields

# Best first. Case, spaces, hyphens and underscores do not matter.
_EQUIVALENTS = {
    "id": "id guid uuid docid documentid articleid",
    "domain": "domain",
    "category": "category categories section channel topic "
    "领域 領域 分类 分類 类别 類別 栏目 欄目 频道 頻道",
    "title": "title headline subject 标题 標題 题目 題目 新闻标题 文章标题",
    "text": "text content body fulltext articlebody contenttext contenthtml article message "
    "正文 内容 內容 內文 全文 文本 新闻内容 文章内容 abstract summary description 摘要",
    "time": "time published publishedat pubdate publishdate publisheddate publicationdate "
    "publishtime pubtime datepublished datetime timestamp @timestamp date createdat created "
    "发布时间 發布時間 發佈時間 发布日期 發布日期 發佈日期 时间 時間 日期",
    "url": "url link permalink 链接 連結 网址 網址 原文链接",
    "source": "source publisher outlet 来源 來源 媒体 媒體",
    "language": "language lang languagecode langcode 语言 語言 语种 語種",
}
_MEANINGS = {
    name: (field, rank)
    for field, names in _EQUIVALENTS.items()
    for rank, name in enumerate(names.split())
}
_FILLER = re.compile(r"[\s_\-\ufeff]")
_CLOCK = re.compile(r"\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?")
_LINK = re.compile(r"(?:\w+:)?//[^/]*\.|[\w-]+(?:\.[\w-]+)+/\S*$")
_LONGEST_NAME = 100
_SENTENCES = re.compile(r"(?: [a-z]+){2}[.!?…]|(?: [a-z]+){5}|[\u4e00-\u9fff]{4}[，。！？]")
_NOT_TEXT = re.compile(
    r"author|byline|creator|name|bio|rights|licen|credit|address|affiliat|keyword|tags|caption|alt$"
    r"|error|status|title|query|作者|来源|版权|地址|关键|標籤|标签"
)


def pick(record: Mapping[str, Any], mapped: Mapping[str, str]) -> dict[str, Any]:
    """Return the record's values by field. `category` stands for the weaker names of a domain."""
    values: dict[str, Any] = {}
    ranks: dict[str, int] = {}
    clock = None
    for name, value in record.items():
        if value is None or value == "" or not (meaning := meaning_of(name)):
            continue
        field, rank = meaning
        if field == "time" and isinstance(value, str) and _CLOCK.fullmatch(value):
            clock = value  # exports often give the day in a column of its own
            continue
        if field == "time" and type(value) in (dict, list) and "$date" not in value:
            rank += len(_MEANINGS)  # it would reject the record, so any other name is better
        if rank < ranks.get(field, inf) and _may_be(field, name, value, record):
            values[field], ranks[field] = value, rank
    if clock:
        values["time"] = _with_clock(values.get("time"), clock)
    if known := service_fields(record):
        if "source" in known and "id" in values and "source" not in mapped:
            # Store format 1 knew a post by this, and its fingerprints must go on matching.
            values["former_source"] = values.get("source", "")
        values |= known
    for field, path in mapped.items():
        # Sources without that name, such as a feed beside an export, keep their own.
        if (value := _follow(record, path)) is not _ABSENT:
            values[field] = value
    return values


def unnamed_text(record: Mapping[str, Any]) -> str | None:
    """Return the name of the longest field that holds sentences, among those of unknown names."""
    names = [
        name
        for name, value in record.items()
        if type(value) is str
        and len(value) >= 10
        and not meaning_of(name)
        and _SENTENCES.search(value[:2000])
        and not _NOT_TEXT.search(fold(name[:_LONGEST_NAME]))
    ]
    return max(names, key=lambda name: len(record[name]), default=None)


def meaning_of(name: str) -> tuple[str, int] | None:
    """Return the field that a name plainly stands for, and its rank among that field's names."""
    return _MEANINGS.get(name) or _MEANINGS.get(fold(name[:_LONGEST_NAME]))


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """Return a field's name without the case, width and separators in which sources differ."""
    return _FILLER.sub("", unicodedata.normalize("NFKC", name)).casefold()


def list_names(names: Iterable[str]) -> str:
    """Spell some names for a one-line message."""
    shown = [repr(name[:40])[1:-1] for name in names if name]
    return ", ".join(shown[:30]) + (", …" if len(shown) > 30 else "") or "nothing"


def _may_be(field: str, name: str, value: Any, record: Mapping[str, Any]) -> bool:
    """Say whether a value is the field that its name suggests, and not something else."""
    if type(value) is str:
        if field == "domain" and "." in value:
            return not _is_host(value, record)
        return field != "time" or value not in ("true", "false")
    if name == "id":  # which can be nothing else, and without which versions would count again
        return True
    if type(value) is dict:
        # Under another name than the field's own, an object is more likely something else.
        return name == field and field != "title" and bool(value)
    if type(value) is list:
        if field == "title":
            return all(type(line) is str for line in value)
        return field not in ("id", "url", "source") and bool(value)
    return type(value) is not bool  # as in "published": true


def _is_host(domain: str, record: Mapping[str, Any]) -> bool:
    """Say whether a `domain` is the site that one of the record's links leads to."""
    site = _site(domain)
    values = collapse((v.values() if type(v) is dict else v for v in record.values()), levels=1)
    hosts = (_site(link) for link in values if type(link) is str and _LINK.match(link))
    return any(f".{host}".endswith(f".{site}") or site.endswith(f".{host}") for host in hosts)


def _site(link: str) -> str:
    return (host_of(link) or host_of(f"//{link.strip()}")).removeprefix("www.")


def _with_clock(day: Any, clock: str) -> Any:
    if day is None:
        return clock
    day = day.removesuffix(" 00:00:00") if isinstance(day, str) else day  # a workbook's days
    return f"{day} {clock}" if isinstance(day, str) and ":" not in day else day


_ABSENT = object()


def _follow(value: Any, path: str) -> Any:
    """Return the value at a dotted path. A name may itself hold dots, as a column's does."""
    if isinstance(value, list):
        step, _, rest = path.partition(".")
        if not step.isdecimal():
            return [inner for item in value if (inner := _follow(item, path)) is not _ABSENT]
        if int(step) >= len(value):
            return _ABSENT
        return _follow(value[int(step)], rest) if rest else value[int(step)]
    if not isinstance(value, Mapping):
        return _ABSENT
    if path in value:
        return value[path]
    step, _, rest = path.partition(".")
    if rest and step in value:
        return _follow(value[step], rest)
    wanted = fold(path)
    return next((value[name] for name in value if fold(name[:_LONGEST_NAME]) == wanted), _ABSENT)
