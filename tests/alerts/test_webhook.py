import base64
import json

import pytest

from streamterm import StreamtermError, Unavailable
from streamterm.alerts import chat
from streamterm.alerts.delivery import Refused, RetryLater
from streamterm.alerts.webhook import webhook_at
from streamterm.models.alerts import Alert
from streamterm.settings import BadSetting
from tests.alerts.alerts import LINK, alert, hostile_alert
from tests.shell import answering, closed_port

SECRET = "/hook/s3cret?token=s3cret"


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
    elif isinstance(value, str):
        yield value


def failure(style, *reply):
    with answering(lambda _: reply) as site, pytest.raises(StreamtermError) as caught:
        webhook_at(site + SECRET, style).post(alert())
    assert "s3cret" not in str(caught.value)
    return caught.value


def test_each_service_gets_its_own_body():
    one, posted = alert(), []
    with answering(lambda request: (posted.append(request) or 200, "ok")) as site:
        for style in ("json", "slack", "feishu", "dingtalk"):
            webhook_at(site + SECRET, style).post(one)
    assert {(r.path, r.headers["Content-Type"]) for r in posted} == {(SECRET, "application/json")}
    plain, slack, feishu, dingtalk = (json.loads(request.body) for request in posted)
    title = f"streamterm: {one.news}"
    assert Alert.model_validate(plain) == one
    assert (slack["text"], slack["mrkdwn"]) == (title, False)
    (section,) = slack["blocks"][0]["elements"]
    assert section["elements"][-1] == {"type": "link", "url": LINK, "text": "• Cranes stop"}
    post = feishu["content"]["post"]["zh_cn"]
    assert (feishu["msg_type"], post["title"]) == ("post", title)
    assert post["content"][-1] == [{"tag": "a", "text": "• Cranes stop", "href": LINK}]
    assert dingtalk["msgtype"] == "text"
    assert dingtalk["text"]["content"].splitlines() == [title, one.evidence, "• Cranes stop", LINK]


@pytest.mark.parametrize("style", ["slack", "feishu", "dingtalk"])
def test_users_text_can_mention_and_format_nothing(style):
    body = chat.body(hostile_alert(), style)
    everything = "".join(strings(body))
    assert "channel" in everything
    assert not set(everything) & set("<>@*[]`|")
    assert "javascript" not in everything
    assert "\n#" not in everything
    assert len(json.dumps(body, ensure_ascii=False).encode()) < 20_000


def test_the_overall_list_is_named_in_words():
    assert chat.body(alert(domain="*"), "slack")["text"].endswith(" overall")


@pytest.mark.parametrize(
    ("style", "status", "text", "raised"),
    [
        ("json", 302, "", StreamtermError),
        ("json", 404, f"Nothing is at {SECRET}", StreamtermError),
        ("json", 200, "\ufeff\n<!DOCTYPE html><title>Log in</title>", StreamtermError),
        ("json", 408, "", RetryLater),
        ("json", 502, "<html>Bad gateway</html>", RetryLater),
        ("json", 413, "", Refused),
        ("slack", 400, "invalid_blocks", Refused),
        ("slack", 400, "no_text", StreamtermError),
        ("slack", 403, "action_prohibited", StreamtermError),
        ("slack", 410, "channel_is_archived", StreamtermError),
        ("feishu", 200, "<html><body>Blocked</body></html>", StreamtermError),
        ("feishu", 200, '{"code": 9499, "msg": "too many request"}', RetryLater),
        ("feishu", 400, '{"code": 11232}', RetryLater),
        ("feishu", 400, '{"code": 9499, "msg": "Bad Request"}', Refused),
        ("feishu", 200, '{"code": 19001, "msg": "s3cret is invalid"}', StreamtermError),
        ("dingtalk", 200, '{"errcode": 130101}', RetryLater),
        ("dingtalk", 200, '{"errcode": 410100}', RetryLater),
        ("dingtalk", 200, '{"errcode": 430102}', Refused),
        ("dingtalk", 200, '{"errcode": 310000}', StreamtermError),
    ],
)
def test_a_refusal_is_waited_out_or_skipped_or_final(style, status, text, raised):
    assert type(failure(style, status, text)) is raised


@pytest.mark.parametrize(
    ("style", "reply"),
    [
        ("json", (204, "")),
        ("json", (200, "ok", ("Content-Type", "text/html"))),
        ("json", (201, '{"code": 201}')),
        ("json", (200, "[" * 99_999)),
        ("feishu", (200, '{"code": 0, "msg": "success"}')),
        ("dingtalk", (200, '{"errcode": 0, "errmsg": "ok"}')),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_counts_as_accepted(style, reply):
    posted = []
    with answering(lambda request: posted.append(request) or reply) as site:
        webhook_at(site, style).post(alert())
    assert len(posted) == 1


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("30", 30), ("Fri, 01 Jan 2100 00:00:00 GMT", 86400), ("soon", 0), ("9" * 5000, 0)],
    ids=["seconds", "a far date", "nonsense", "too long"],
)
def test_retry_after_is_read(header, seconds):
    assert failure("slack", 429, "", ("Retry-After", header)).seconds == seconds


def test_a_webhook_that_is_down_is_worth_another_try():
    with closed_port() as address, pytest.raises(Unavailable) as caught:
        webhook_at(f"http://me:s3cret@{address}{SECRET}", "json").post(alert())
    assert "s3cret" not in str(caught.value)


def test_a_bot_is_not_sent_json_that_it_would_drop():
    with pytest.raises(BadSetting, match="--webhook-format dingtalk"):
        webhook_at("http://127.0.0.1/robot/send?access_token=s3cret", "json")


def test_a_proxy_and_a_password_are_used(monkeypatch):
    posted = []
    with answering(lambda r: (posted.append(r) or 200, "")) as proxy, closed_port() as address:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        webhook_at(f"http://me:p%40ss@{address}/hook", "json").post(alert())
    assert posted[0].path == f"http://{address}/hook"
    assert posted[0].headers["Authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"
