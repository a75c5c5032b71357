"""Commands import these modules on first use, as only some options and formats need them."""

# mypy: implicit-reexport
# ruff: noqa: F401

from typing import TYPE_CHECKING

from streamterm.importing import on_first_use

if TYPE_CHECKING:
    from streamterm import api, metrics, sources, threads, web
    from streamterm.cli import explaining, layout, progress, reports
    from streamterm.publishing import (
        alert_topic,
        brief_layout,
        delivery,
        exports,
        notifying,
        webhook,
    )
else:
    __getattr__ = on_first_use(
        __name__,
        {
            "streamterm": "api metrics sources threads web",
            "streamterm.cli": "explaining layout progress reports",
            "streamterm.publishing": "alert_topic brief_layout delivery exports notifying webhook",
        },
    )
