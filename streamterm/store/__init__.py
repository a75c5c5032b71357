"""Where documents and counters are kept: Redis or SQLite, behind one protocol."""

from pathlib import Path

from streamterm.settings import SQLITE, Settings
from streamterm.store.protocol import Store
from streamterm.store.sqlite_file import require_version


def open_store(settings: Settings, *, create: bool = False) -> Store:
    """Open the store, and migrate it if it is of format 1. Only `create` makes a missing file."""
    require_version()
    if settings.store.startswith(SQLITE):
        from streamterm.store.sqlite import SqliteStore

        path = Path(settings.store.removeprefix(SQLITE))
        return SqliteStore(path, settings.namespace, create=create)
    from streamterm.store.redis import RedisStore
    from streamterm.store.redis_clients import connect

    return RedisStore(*connect(settings.store), settings.namespace)
