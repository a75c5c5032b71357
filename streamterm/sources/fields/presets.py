"""Maps the records of well-known services, whose fields are nested or misleadingly named.

A preset is a mapping like the `fields` setting, except that it may list several paths for a field.
The first that has a value is used. The author of a post is its source. A repost has the whole text
of what it repeats, with its own author and time.
"""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, Final

NO_POST: Final[dict[str, Any]] = {"title": None, "text": None}
"""The fields of an event that has no text, such as a picture, a like or a deletion."""

_TWEET_TEXT = "note_tweet.text extended_tweet.full_text longText.longTextContent full_text text"
_TWEET_AUTHOR = "user.screen_name author.username username author_id"
_MASTODON = {
    "text": "content",
    "title": "spoiler_text",
    "url": "url uri",
    "source": "account.acct account.username",
}
_MASTODON_BOOST = _MASTODON | {"text": "reblog.content", "title": "reblog.spoiler_text"}
_MASTODON_OUTBOX = {
    "text": "object.content",
    "title": "object.summary",
    "url": "object.url",
    "source": "actor",
}
_BLUESKY = {
    "id": "uri",
    "text": "record.text value.text",
    "time": "reason.indexedAt record.createdAt record.created_at value.createdAt",
    "source": "reason.by.handle",
}
# An export's `date` is on the clock of whoever exported it, and has no offset.
_TELEGRAM_EXPORT = {"time": "date_unixtime", "source": "from from_id"}
_TELEGRAM_BOT = {
    "text": "text caption",
    "time": "date",
    "source": "sender_chat.title from.username from.first_name chat.title",
}

_TWEET_KEYS = {"id_str", "idstr", "retweeted_status", "extended_tweet"}
_TWEET_KEYS |= {"edit_history_tweet_ids", "referenced_tweets", "note_tweet"}  # version 2
_TELEGRAM_KEYS = {"from", "from_id", "text_entities", "action"}
_SERVICE_KEYS = _TWEET_KEYS | _TELEGRAM_KEYS | {"author_id", "account", "actor", "post", "uri"}
_SERVICE_KEYS |= {"time_us", "update_id", "message_id", "publishedAt", "seendate", "subreddit"}
_RETWEET = re.compile(r"RT @\w{1,20}: ")
_CUT_SHORT = re.compile(r"(?:[A-Za-z]{0,30}(?:…|\.\.\.))? ?\[\+?\d+ chars\]$")


def service_fields(record: Mapping[str, Any]) -> dict[str, Any] | None:
    """Return the fields that a service's preset finds, or None if no service wrote the record."""
    if _SERVICE_KEYS.isdisjoint(record):
        return None
    match record:
        case _ if _is_tweet(record) and (text := _first(record, _TWEET_TEXT)):
            # A tweet's own `source` is the program that was used, so it is dropped in any case.
            author = _first(record, _TWEET_AUTHOR)
            # Weibo's `title` is an object with a label, such as that of a pinned post.
            title = _first(record, "title")
            return {"text": _with_retweet(str(text), record), "source": author, "title": title}
        case {"reblog": {"content": _}} if _first(record, _MASTODON["source"]):
            return _post(record, _MASTODON_BOOST)
        case {"content": _} if _first(record, _MASTODON["source"]):
            return None if isinstance(record.get("reblog"), dict) else _post(record, _MASTODON)
        case {"type": "Create" | "Announce", "actor": _, "object": _}:
            return _post(record, _MASTODON_OUTBOX)
        case {"post": dict(post)} | post if str(post.get("uri")).startswith("at://") and (
            "record" in post or "value" in post
        ):
            return _bluesky({**post, "reason": record.get("reason")})
        case {"time_us": _} if _first(record, "did"):
            return _jetstream(record)
        case {"type": "service", "action": _}:  # such as someone joining a Telegram chat
            return NO_POST
        case {"type": "message", "date": _, "text": text} if record.keys() & _TELEGRAM_KEYS:
            if isinstance(text, list):  # stretches of plain and of formatted text
                text = "".join(p if type(p) is str else str(_first(p, "text") or "") for p in text)
            return _post(record, _TELEGRAM_EXPORT, text=text)
        case {"update_id": _} | {"message_id": _} if fields := _telegram_update(record):
            return fields
        case {"publishedAt": _} if fields := _news_api(record):
            return fields
        case {"seendate": _, "domain": str(host), "url": str(url)} if host and host in url:
            return {"domain": None, "source": host}  # GDELT's `domain` is the outlet's host
        case {"selftext": text, "subreddit": str(forum)}:  # so is Reddit's, or else self.FORUM
            text = None if text in ("[removed]", "[deleted]") else text
            return {"domain": None, "category": forum, "text": text}
        case {"domain": str(host), "subreddit": str(forum), "title": _} if "." in host:
            return {"domain": None, "category": forum}
    return None


def with_includes(reply: dict[str, Any]) -> dict[str, Any]:
    """Put into each tweet the author and the retweeted text, which Twitter sends beside them."""
    includes, data = reply.get("includes"), reply.get("data")
    if not isinstance(includes, dict) or not isinstance(data, dict | list):
        return reply
    users = {str(user.get("id")): user for user in _objects(includes.get("users"))}
    tweets = {str(tweet.get("id")): tweet for tweet in _objects(includes.get("tweets"))}
    for tweet in _objects(data if isinstance(data, list) else [data]):
        if author := users.get(str(tweet.get("author_id"))):
            tweet.setdefault("author", author)
        for reference in _objects(tweet.get("referenced_tweets")):
            reference.setdefault("text", _first(tweets.get(str(reference.get("id"))), _TWEET_TEXT))
    return reply


def _post(record: Mapping[str, Any], preset: Mapping[str, str], **computed: Any) -> dict[str, Any]:
    """Apply a preset. The `computed` values stand in for the fields that it does not find."""
    fields = computed | {
        field: value for field, paths in preset.items() if (value := _first(record, paths))
    }
    return {"text": None} | fields if fields.get("text") or fields.get("title") else NO_POST


def _first(record: Any, paths: str) -> Any:
    """Return the first string or number at one of the dotted paths, which spaces separate."""
    for path in _split(paths):
        value = record
        for name in path:
            value = value.get(name) if isinstance(value, dict) else None
        if value and type(value) in (str, int):
            return value
    return None


@cache
def _split(paths: str) -> list[list[str]]:
    return [path.split(".") for path in paths.split()]


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _is_tweet(record: Mapping[str, Any]) -> bool:
    """Recognise either version of Twitter's API, and Weibo's, which is modelled on the first."""
    # Other systems have an `author_id` too, but not beside an id of Twitter's length.
    is_long = "author_id" in record and re.fullmatch(r"\d{18,19}", str(record.get("id")))
    return bool(is_long) or not _TWEET_KEYS.isdisjoint(record)


def _with_retweet(text: str, tweet: Mapping[str, Any]) -> str:
    """Return a tweet's text together with the whole of any that it repeats."""
    references = _objects(tweet.get("referenced_tweets"))
    retweeted = (reference for reference in references if reference.get("type") == "retweeted")
    original = _first(next(retweeted, tweet.get("retweeted_status")), _TWEET_TEXT)
    if prefix := _RETWEET.match(text):
        return str(original or text[prefix.end() :])
    return f"{text}\n{original}" if original else text


def _bluesky(post: dict[str, Any]) -> dict[str, Any]:
    """Map a Bluesky post, whose link is made from its author and its URI."""
    author = _first(post, "author.handle") or post["uri"].split("/")[2]
    url = f"https://bsky.app/profile/{author}/post/{post['uri'].rpartition('/')[2]}"
    return _post(post, _BLUESKY, url=url, source=author)


def _jetstream(event: Mapping[str, Any]) -> dict[str, Any]:
    """Map an event of Bluesky's live stream."""
    if _first(event, "commit.collection") != "app.bsky.feed.post":
        return NO_POST
    uri = f"at://{event['did']}/app.bsky.feed.post/{_first(event, 'commit.rkey')}"
    return _bluesky({"uri": uri, "record": event["commit"].get("record")})


def _telegram_update(update: Mapping[str, Any]) -> dict[str, Any] | None:
    """Map an update that a Telegram bot receives, or the message from inside one."""
    kinds = "message", "channel_post", "edited_message", "edited_channel_post"
    message = next(iter(_objects([update.get(kind) for kind in kinds])), update)
    if message is update and "update_id" in update and len(update) == 2:
        return NO_POST if _objects([*update.values()]) else None
    if not isinstance(message.get("chat"), dict):
        return None
    identifier = f"{_first(message, 'chat.id')}/{_first(message, 'message_id')}"
    return _post(message, _TELEGRAM_BOT, id=identifier)


def _news_api(article: Mapping[str, Any]) -> dict[str, Any] | None:
    """Map an article of NewsAPI, whose `content` is cut short and says by how many characters."""
    if article.get("title") == "[Removed]":
        return NO_POST
    content, summary = (str(_first(article, name) or "") for name in ("content", "description"))
    if not (cut := _CUT_SHORT.search(content, max(0, len(content) - 60))):
        return None
    content, summary = content[: cut.start()].strip(), summary.strip()
    is_repeated = summary[:40] in content or content[:40] in summary
    text = max(content, summary, key=len) if is_repeated else f"{summary}\n{content}"
    title = str(_first(article, "title") or "").removesuffix(f" - {_first(article, 'source.name')}")
    return {"title": title, "text": text}
