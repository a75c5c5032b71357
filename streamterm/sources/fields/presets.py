"""Reads records of well-known services, whose fields are nested or do not mean what they say.

Each reader returns the fields that it knows better than their names do, or None for a record that
is not its service's. The author of a post is its source. A repost has the whole text of what it
repeats, with its own author and time.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

Record: TypeAlias = Mapping[str, Any]
Fields: TypeAlias = dict[str, Any] | None

NO_POST: dict[str, Any] = {"title": None, "text": None}
"""What a picture, a like or a deletion has."""

_RETWEET = re.compile(r"RT @\w{1,20}: ")
_CUT_SHORT = re.compile(r"(?:[A-Za-z]{0,30}(?:…|\.\.\.))? ?\[\+?\d+ chars\]$")


def service_fields(record: Record) -> Fields:
    """Return the fields of a record that one of the services wrote."""
    if _SIGNS.isdisjoint(record):
        return None
    readers = dict.fromkeys(reader for sign, reader in _READERS.items() if sign in record)
    return next(filter(None, (reader(record) for reader in readers)), None)


def with_includes(reply: dict[str, Any]) -> dict[str, Any]:
    """Put into each tweet the author and the retweeted text, which Twitter sends beside them."""
    includes, data = reply.get("includes"), reply.get("data")
    if not isinstance(includes, dict) or not isinstance(data, dict | list):
        return reply
    users, tweets = (
        {str(one.get("id")): one for one in _objects(includes.get(kind))}
        for kind in ("users", "tweets")
    )
    for tweet in _objects(data if isinstance(data, list) else [data]):
        if author := users.get(str(tweet.get("author_id"))):
            tweet.setdefault("author", author)
        for reference in _objects(tweet.get("referenced_tweets")):
            reference.setdefault("text", _whole_tweet(tweets.get(str(reference.get("id")))))
    return reply


def _at(value: Any, *paths: str) -> Any:
    """Return the first string or number at one of the dotted paths."""
    for path in paths:
        found = value
        for name in path.split("."):
            found = found.get(name) if isinstance(found, dict) else None
        if found and type(found) in (str, int):
            return found
    return None


def _objects(value: Any) -> list[dict[str, Any]]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def _post(text: Any, **fields: Any) -> Fields:
    known = {field: value for field, value in fields.items() if value}
    return {"text": text, **known} if text or fields.get("title") else NO_POST


def _whole_tweet(tweet: Any) -> str:
    paths = "note_tweet.text", "extended_tweet.full_text", "longText.longTextContent"
    return str(_at(tweet, *paths, "full_text", "text") or "")


def _twitter(record: Record) -> Fields:
    """Read either version of Twitter's API, or Weibo's, which is modelled on the first."""
    if not (text := _whole_tweet(record)):
        return None
    references = _objects(record.get("referenced_tweets"))
    originals = [one for one in references if one.get("type") == "retweeted"]
    original = _whole_tweet(originals[0] if originals else record.get("retweeted_status"))
    if retweet := _RETWEET.match(text):
        text = original or text[retweet.end() :]
    elif original:
        text = f"{text}\n{original}"
    # Their own `source` is the program that was used.
    author = _at(record, "user.screen_name", "author.username", "username", "author_id")
    return {"text": text, "source": author}


def _tweet_or_other(record: Record) -> Fields:
    """Other systems have an `author_id` too, but not beside an id of Twitter's length."""
    return _twitter(record) if re.fullmatch(r"\d{18,19}", str(record.get("id"))) else None


def _mastodon(record: Record) -> Fields:
    if not (author := _at(record, "account.acct", "account.username")):
        return None
    status = record["reblog"] if isinstance(record.get("reblog"), dict) else record
    if "content" not in status:
        return None
    title, url = _at(status, "spoiler_text"), _at(record, "url", "uri")
    return _post(_at(status, "content"), title=title, url=url, source=author)


def _activity(record: Record) -> Fields:
    """Read an entry of the outbox in a Mastodon archive. A boost there has only a link."""
    if record.get("type") not in ("Create", "Announce") or "object" not in record:
        return None
    return _post(
        _at(record, "object.content"),
        title=_at(record, "object.summary"),
        url=_at(record, "object.url"),
        source=_at(record, "actor"),
    )


def _bluesky(record: Record) -> Fields:
    """Read a post from a search, a feed or a repository."""
    post = record["post"] if isinstance(record.get("post"), dict) else record
    uri = str(_at(post, "uri"))
    if not uri.startswith("at://") or not ("record" in post or "value" in post):
        return None
    writer = _at(post, "author.handle") or uri.split("/")[2]
    return _post(
        _at(post, "record.text", "value.text"),
        id=uri,
        time=_at(record, "reason.indexedAt")
        or _at(post, "record.createdAt", "record.created_at", "value.createdAt"),
        url=f"https://bsky.app/profile/{writer}/post/{uri.rpartition('/')[2]}",
        source=_at(record, "reason.by.handle") or writer,
    )


def _jetstream(record: Record) -> Fields:
    """Read an event of Bluesky's live stream."""
    if not (writer := _at(record, "did")):
        return None
    if _at(record, "commit.collection") != "app.bsky.feed.post":
        return NO_POST
    uri = f"at://{writer}/app.bsky.feed.post/{_at(record, 'commit.rkey')}"
    return _bluesky({"uri": uri, "record": record["commit"].get("record")})


def _telegram_export(record: Record) -> Fields:
    if record.get("type") == "service" and "action" in record:
        return NO_POST
    if record.get("type") != "message" or "date" not in record or "text" not in record:
        return None
    text = record["text"]
    if isinstance(text, list):  # stretches of plain and of formatted text
        text = "".join(p if isinstance(p, str) else str(_at(p, "text") or "") for p in text)
    # `date` is on the clock of whoever exported it, and has no offset.
    return _post(text, time=_at(record, "date_unixtime"), source=_at(record, "from", "from_id"))


def _telegram_bot(record: Record) -> Fields:
    kinds = "message", "channel_post", "edited_message", "edited_channel_post"
    if messages := _objects([record.get(kind) for kind in kinds]):
        record = messages[0]
    elif "update_id" in record and len(record) == 2 and _objects([*record.values()]):
        return NO_POST
    if not isinstance(record.get("chat"), dict):
        return None
    return _post(
        _at(record, "text", "caption"),
        id=f"{_at(record, 'chat.id')}/{_at(record, 'message_id')}",
        time=_at(record, "date"),
        source=_at(record, "sender_chat.title", "from.username", "from.first_name", "chat.title"),
    )


def _news_api(record: Record) -> Fields:
    """`content` is only an article's start, and ends with the number of characters left out."""
    if record.get("title") == "[Removed]":
        return NO_POST
    content, summary = (str(_at(record, name) or "") for name in ("content", "description"))
    if not (cut := _CUT_SHORT.search(content, max(0, len(content) - 60))):
        return None
    content, summary = content[: cut.start()].strip(), summary.strip()
    is_repeated = summary[:40] in content or content[:40] in summary
    text = max(content, summary, key=len) if is_repeated else f"{summary}\n{content}"
    title = str(_at(record, "title") or "").removesuffix(f" - {_at(record, 'source.name')}")
    return {"title": title, "text": text}


def _gdelt(record: Record) -> Fields:
    """Its `domain` is the outlet's host."""
    host = _at(record, "domain")
    return (
        {"domain": None, "source": host} if host and str(host) in str(record.get("url")) else None
    )


# By a name that tells the service's records from most others.
_READERS: dict[str, Callable[[Record], Fields]] = {
    **dict.fromkeys(["id_str", "idstr", "retweeted_status", "extended_tweet"], _twitter),
    **dict.fromkeys(["edit_history_tweet_ids", "referenced_tweets", "note_tweet"], _twitter),
    "author_id": _tweet_or_other,
    "account": _mastodon,
    **dict.fromkeys(["post", "uri"], _bluesky),
    "time_us": _jetstream,
    **dict.fromkeys(["from", "from_id", "text_entities", "action"], _telegram_export),
    **dict.fromkeys(["update_id", "message_id"], _telegram_bot),
    "actor": _activity,
    "publishedAt": _news_api,
    "seendate": _gdelt,
}
_SIGNS = frozenset(_READERS)
