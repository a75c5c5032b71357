import os
from datetime import timedelta
from pathlib import Path

import pytest

from streamterm.durations import parse_duration
from streamterm.settings import BadSetting, load_settings


@pytest.fixture(autouse=True)
def empty_surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("STREAMTERM_")]:
        monkeypatch.delenv(name)


def write(text, path="streamterm.toml"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def test_flags_beat_variables_and_variables_beat_the_file(monkeypatch):
    write('\ufefflimit = 1\nnamespace = "file"\nmethod = "flr"')
    monkeypatch.setenv("STREAMTERM_LIMIT", "2")
    monkeypatch.setenv("STREAMTERM_NAMESPACE", "variable")
    settings = load_settings(limit=3)
    assert (settings.limit, settings.namespace, settings.method) == (3, "variable", "flr")
    assert (settings.group, settings.terms_topic) == ("variable", "variable.terms")


@pytest.mark.parametrize("given", ["a, b.c,a", '["a", "b.c"]', ["a", "b.c"]])
def test_several_topics(given):
    assert load_settings(documents_topic=given).documents_topics == ["a", "b.c"]


@pytest.mark.parametrize(
    "url", ["me:hunter2@host:8081", "http://me:hunter2", "http://me:hunter2@a,http://b", "http://"]
)
def test_a_bad_registry_is_refused_and_not_quoted(url):
    with pytest.raises(BadSetting, match="schema_registry: write one address") as raised:
        load_settings(schema_registry=url)
    assert "hunter2" not in str(raised.value)


def test_a_password_in_a_variable_joins_the_options_in_the_file(monkeypatch):
    write('[kafka_options]\nsasl_plain_username = "monitor"')
    monkeypatch.setenv("STREAMTERM_KAFKA_OPTIONS", '{"sasl_plain_password": "123"}')
    assert load_settings().kafka_options == {
        "sasl_plain_username": "monitor",
        "sasl_plain_password": "123",
    }


def test_paths_in_the_file_are_relative_to_it(tmp_path, monkeypatch):
    write(
        """
        store = "sqlite:///counts.db"
        dictionary = "words.txt"
        blocklist = "/etc/blocked.txt"
        kafka_options = {ssl_cafile = "ca.pem"}
        sources = [{location = "inbox"}, {location = "https://example.org/rss", every = "1h"}]
        """,
        "site/monitor.toml",
    )
    monkeypatch.setenv("STREAMTERM_CONFIG", "site/monitor.toml")
    settings, site = load_settings(), tmp_path / "site"
    assert settings.store == f"sqlite:///{site}/counts.db"
    assert (settings.dictionary, settings.blocklist) == (
        site / "words.txt",
        Path("/etc/blocked.txt"),
    )
    assert settings.kafka_options == {"ssl_cafile": f"{site}/ca.pem"}
    assert [s.location for s in settings.sources] == [f"{site}/inbox", "https://example.org/rss"]
    assert settings.sources[1].every == timedelta(hours=1)


def test_retention_follows_the_store_unless_given():
    assert load_settings().retention is None
    assert load_settings(store="redis://localhost").retention == timedelta(days=30)
    assert load_settings(store="redis://localhost", retention="none").retention is None


def test_consuming_needs_a_store_that_was_named():
    with pytest.raises(BadSetting, match="--store"):
        load_settings(kafka="localhost:9092").require_explicit_store()
    write('store = "sqlite:///streamterm.db"')
    load_settings(kafka="localhost:9092").require_explicit_store()


@pytest.mark.parametrize("value", ["wire, blog", '["wire", "blog"]'])
def test_a_list_in_a_variable(value, monkeypatch):
    monkeypatch.setenv("STREAMTERM_EXCLUDE_SOURCES", value)
    assert load_settings().exclude_sources == ["wire", "blog"]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("5s", 5), ("250ms", 0.25), ("1.5h", 5400), ("1h 30m", 5400), ("7D", 604800), ("1w", 604800)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == timedelta(seconds=seconds)


@pytest.mark.parametrize("text", ["", "30", "6M", "0s", "-1d", "soon", "1d!", "999999999w"])
def test_a_duration_is_never_guessed(text):
    with pytest.raises(ValueError, match=r"unit|more than zero"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('retension = "3d"', "Unknown setting retension. Did you mean retention?"),
        (
            '[[sources]]\nlocaton = "a"',
            "Unknown setting sources[1].locaton. Did you mean location?",
        ),
        ("retention = 30", "Bad setting retention: write a number and a unit"),
        ('timezone = "Mars/Base"', "Bad setting timezone: write a zone's name"),
        ('namespace = "a}b"', "Bad setting namespace: use only letters"),
        ('method = "best"', "Bad setting method: input should be 'blend'"),
        ('store = "counts.db"', "Bad setting store: write sqlite:///FILE"),
        ("sources = 3", "Bad setting sources:"),
        ("limit =", "streamterm.toml is not valid TOML"),
    ],
)
def test_a_mistake_in_the_file_is_one_line_that_names_it(text, message):
    write(text)
    with pytest.raises(BadSetting) as raised:
        load_settings()
    assert str(raised.value).startswith(message)
    assert "\n" not in str(raised.value)


def test_a_named_file_must_exist():
    with pytest.raises(BadSetting, match=r"absent\.toml"):
        load_settings(config="absent.toml")


def test_a_mistyped_variable_is_refused_but_a_foreign_one_is_not(monkeypatch):
    monkeypatch.setenv("STREAMTERM_KAFKA_PORT", "tcp://localhost:9092")
    assert load_settings().kafka is None
    monkeypatch.setenv("STREAMTERM_STROE", "redis://localhost")
    with pytest.raises(BadSetting, match="Did you mean STREAMTERM_STORE"):
        load_settings()


def test_no_secret_in_a_repr():
    settings = load_settings(
        store="redis://:s3cret@localhost",
        kafka_options={"sasl_plain_password": "s3cret"},
        sources=[{"location": "https://example.org/rss?key=s3cret"}],
    )
    assert "s3cret" not in f"{settings} {settings!r}"


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("STORE", "rediz://:s3cret@localhost"),
        ("KAFKA", "user:s3cret@localhost:9092"),
        ("KAFKA_OPTIONS", '{"sasl_plain_password": s3cret}'),
        ("KAFKA_OPTIONS", '["s3cret"]'),
    ],
)
def test_no_secret_in_an_error(variable, value, monkeypatch):
    monkeypatch.setenv(f"STREAMTERM_{variable}", value)
    with pytest.raises(BadSetting, match=variable.lower()) as raised:
        load_settings()
    assert "s3cret" not in str(raised.value)
