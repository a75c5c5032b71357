import shutil

import pytest

from tests.shell import QuickShell


@pytest.fixture
def quick(shell):
    quick = QuickShell(shell.folder)
    quick.env, quick.started = shell.env, shell.started
    return quick


@pytest.fixture
def sample(quick, sample_store):
    """A quick shell whose default store holds the sample."""
    shutil.copytree(sample_store, quick.folder, dirs_exist_ok=True)
    return quick
