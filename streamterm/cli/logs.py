"""Writes logs to standard error: plain lines for a person at a terminal, and JSON otherwise."""

import json
import logging
import sys
from datetime import UTC, datetime

from streamterm.cli.output import printable

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def set_up_logs() -> None:
    """Send streamterm's own logs to standard error, and silence those of libraries."""
    handler = _CurrentStderr()
    handler.setFormatter(_TextFormatter() if sys.stderr.isatty() else _JsonFormatter())
    # Only ours: libraries log each retry of an outage that we report once, and may quote URLs.
    logging.basicConfig(handlers=[logging.NullHandler()])
    logger = logging.getLogger("streamterm")
    logger.handlers = [handler]
    logger.setLevel(logging.INFO)


class _CurrentStderr(logging.Handler):
    """Looks the stream up each time, since a progress bar replaces it to stay below the lines."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            print(self.format(record), file=sys.stderr, flush=True)
        except OSError:
            self.handleError(record)


class _TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return f"{self.formatTime(record, '%H:%M:%S')} {level}{printable(record.message)}"


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS},
        }
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        return printable(json.dumps(fields, ensure_ascii=False, default=str))
