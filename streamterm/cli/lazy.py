"""Commands import these modules on first use, some options and formats need them."""

# mypy: implicit-reexport
# ruff: noqa: F401

from typing import TYPE_CHECKING

from streamterm.importing import on_first_use

if TYPE_CHECKING:
    from streamterm import api, metrics, sources, threads, web
    from streamterm.alerts import alert_topic, delivery, notifying, webhook
    from streamterm.cli import explaining, layout, printing, progress
    from streamterm.reports import brief_layout, exports
else:
    __getattr__ = on_first_use(
        __name__,
        {
            "streamterm": "api metrics sources threads web",
            "streamterm.cli": "explaining layout progress printing",
            "streamterm.alerts": "alert_topic delivery notifying webhook",
            "streamterm.reports": "brief_layout exports",
        },
    )
