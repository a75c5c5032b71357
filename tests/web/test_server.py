import socket
import threading

import pytest

from streamterm import StreamtermError
from streamterm.web import serve
from tests.web.site import serving


def refusal(monitor, **options):
    stop = threading.Event()
    stop.set()
    with pytest.raises(StreamtermError) as caught:
        serve(monitor, stop=stop, **options)
    return str(caught.value)


def test_a_busy_port_is_named(monitor):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert f"port {port}: Address already in use" in refusal(monitor, port=port)


def test_listening_beyond_loopback_needs_a_token(monitor):
    assert "Set a token" in refusal(monitor, host="0.0.0.0", port=0)


def test_an_impossible_port_is_refused(monitor):
    assert "no port 70000" in refusal(monitor, port=70000)


@pytest.mark.parametrize("token", ["", "two words", "口令"])
def test_a_token_must_fit_in_a_header(monitor, token):
    assert "ASCII" in refusal(monitor, port=0, token=token)


@pytest.mark.parametrize("path", ["/", "/api/status"])
def test_without_a_token_only_its_own_names_are_answered(site, path):
    assert site.request(path, {"Host": f"localhost:{site.port}"})[0] == 200
    assert site.request(path, {"Host": "example.org"})[0] == 400
    assert site.request(path, {"Host": "localhost.example.org"})[0] == 400


def test_a_token_guards_the_api_under_any_name(monitor, caplog):
    with serving(monitor, token="s3cret") as site:
        for given in ["", "Bearer", "Bearer s3cre", "Basic s3cret", "Bearer é"]:
            assert site.api("top", {"Authorization": given})[0] == 401
        assert site.api("top", {"Authorization": "Bearer s3cret", "Host": "example.org"})[0] == 200
    assert "s3cret" not in caplog.text


def test_other_sites_may_link_to_the_page_but_not_call_the_api(site):
    headers = {"Sec-Fetch-Site": "cross-site"}
    assert site.request("/", headers)[0] == 200
    assert site.api("status", headers)[0] == 403


def test_it_is_read_only_and_serves_only_the_page(site):
    assert site.request("/api/top", method="POST")[0] == 405
    assert site.request("/../server.py")[0] == 404
    assert "default-src 'self'" in site.request("/")[2]["Content-Security-Policy"]
