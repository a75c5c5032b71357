"""The contributor's guide and the design name only files that exist."""

import re

import pytest

from tests.servers import ROOT

PATH = re.compile(r"`([\w./-]+(?:\.py|/))`")


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/design.md"])
def test_every_file_that_is_named_exists(page):
    named = PATH.findall((ROOT / page).read_text(encoding="utf-8"))
    assert named
    folders = ROOT, ROOT / "streamterm"
    assert [path for path in named if not any((one / path).exists() for one in folders)] == []
