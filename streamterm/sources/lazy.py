"""These readers and libraries are imported on first use, when a source needs them."""

# mypy: implicit-reexport
# ruff: noqa: F401

from typing import TYPE_CHECKING

from streamterm.importing import on_first_use

if TYPE_CHECKING:
    import feedparser
    import markdown_it
    import openpyxl
    import trafilatura
    import wordfreq
    from dateutil import parser
    from lxml import etree

    from streamterm.sources import articles, avro, fetching, office, remote, tables
else:
    __getattr__ = on_first_use(
        __name__,
        {
            "": "feedparser markdown_it openpyxl trafilatura wordfreq",
            "dateutil": "parser",
            "lxml": "etree",
            "streamterm.sources": "articles avro fetching office remote tables",
        },
    )
