import pytest

from tests.web.site import open_monitor, publish, sample, serving


@pytest.fixture(scope="package")
def monitor(tmp_path_factory):
    """The sample, scored. Tests only read it."""
    folder = tmp_path_factory.mktemp("web")
    (folder / "names.txt").write_text("Kestrel Bridge|青岚大桥\nZeppelin Works", encoding="utf-8")
    with open_monitor(folder, watchlist=folder / "names.txt") as monitor:
        publish(monitor, sample())
        yield monitor


@pytest.fixture(scope="package")
def site(monitor):
    with serving(monitor) as site:
        yield site


@pytest.fixture
def empty_monitor(tmp_path):
    with open_monitor(tmp_path) as monitor:
        yield monitor
