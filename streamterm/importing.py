"""Imports modules on first use, so that a short command loads only the libraries that it needs.

`api/` and `cli/` each list their slow modules in a `lazy.py`. Code writes
`lazy.search.search(...)`, and `search` is imported when that line first runs.
"""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from types import ModuleType


def on_first_use(owner: str, packages: Mapping[str, str]) -> Callable[[str], ModuleType]:
    """Return a `__getattr__` for the module `owner`, which imports a listed module when asked.

    `packages` names the modules of each package, between spaces. Top-level ones are under "".
    """
    # Not importlib.util.LazyLoader: before Python 3.12.3, two threads could see half a module.
    paths = {
        name: f"{package}.{name}" if package else name
        for package, names in packages.items()
        for name in names.split()
    }

    def load(name: str) -> ModuleType:
        if name not in paths:
            raise AttributeError(f"module {owner!r} has no attribute {name!r}")
        module = import_module(paths[name])
        setattr(sys.modules[owner], name, module)  # so that the next use costs nothing
        return module

    return load
