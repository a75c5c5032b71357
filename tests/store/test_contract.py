"""What every store must do."""

import fakeredis
import pytest

from streamterm.errors import StreamtermError
from streamterm.store.protocol import Addition, Batch, Bucket, Move, Outcome
from streamterm.store.redis import RedisStore, connect
from streamterm.store.sqlite import SqliteStore
from tests.servers import eventually

NEWS, SPORT = Bucket("news", 480_000), Bucket("sport", 480_000)


@pytest.fixture(params=["sqlite", "fakeredis", "redis"])
def opener(request, tmp_path, namespace):
    server = fakeredis.FakeServer()

    def open_one(analysis="word", name=namespace):
        if request.param == "sqlite":
            return SqliteStore(tmp_path / "s.db", name, analysis, create=True)
        if request.param == "fakeredis":
            return RedisStore(fakeredis.FakeRedis(server=server), name, analysis)
        return RedisStore(connect(request.getfixturevalue("redis_server").address), name, analysis)

    return open_one


@pytest.fixture
def store(opener):
    return opener()


def adding(part, *keys, bucket=NEWS, **rest):
    return Batch([Addition(bucket, part, 2, 1, dict.fromkeys(keys, part))], **rest)


def state(store):
    return store.index(), store.offsets(), store.tallies(), store.revision()


def test_commits_append_parts_and_add_up(store):
    assert store.commit(adding(b"a", b"k", tallies={"x": 1}), {}, 10.5) == Outcome.COMMITTED
    first = store.index()[NEWS], store.revision()
    store.commit(adding(b"\0b\xff", tallies={"x": 2}), {"0": Move(None, "7")}, 11.5)
    info = store.index()[NEWS]
    assert info[1:] == (2, 4, 2, 11.5)
    assert info.version != first[0].version and store.revision() != first[1]
    assert store.read([SPORT, NEWS]) == {NEWS: (info.version, [b"a", b"\0b\xff"])}
    assert (store.tallies(), store.offsets()) == ({"x": 3}, {"0": "7"})
    assert store.lookup([b"k", b"other"]) == {b"k": b"a"}


@pytest.mark.parametrize(
    ("batch", "moves", "outcome"),
    [
        (adding(b"b", b"new"), {"0": Move(None, "9")}, Outcome.OFFSETS_DIFFER),
        (adding(b"b", b"new"), {"0": Move("6", "9")}, Outcome.OFFSETS_DIFFER),
        (adding(b"b", b"new"), {"0": Move("7", "9"), "1": Move("1", "2")}, Outcome.OFFSETS_DIFFER),
        (adding(b"b", b"new", b"k"), {"0": Move("7", "9")}, Outcome.FINGERPRINTS_DIFFER),
        (adding(b"b", b"new", relied_on=[b"gone"]), {}, Outcome.FINGERPRINTS_DIFFER),
    ],
)
def test_a_refused_commit_writes_nothing(store, batch, moves, outcome):
    store.commit(adding(b"", b"k"), {"0": Move(None, "7")}, 1)
    before = state(store)
    assert store.commit(batch, moves, 2) == outcome
    assert state(store) == before
    assert store.lookup([b"new"]) == {}


def test_a_batch_of_duplicates_moves_offsets_and_changes_no_bucket(store):
    store.commit(adding(b"a", b"k"), {}, 1)
    revision = store.revision()
    huge = str(2**62 + 1)
    assert store.commit(Batch(relied_on=[b"k"]), {"0": Move(None, huge)}, 2) == Outcome.COMMITTED
    assert (store.offsets(), store.revision()) == ({"0": huge}, revision)


def test_more_fingerprints_than_lua_can_unpack(store):
    keys = [number.to_bytes(8) for number in range(8100)]
    store.commit(adding(b"a", *keys), {}, 1)
    assert len(store.lookup(keys)) == len(keys)
    assert store.drop(NEWS, store.index()[NEWS].version)
    assert store.lookup(keys) == {}


@pytest.mark.parametrize(("kept", "left"), [(0, [b"sum"]), (1, [b"a", b"sum"])])
def test_a_merge_needs_the_current_version(store, kept, left):
    store.commit(adding(b"a"), {}, 1)
    store.commit(adding(b"b"), {}, 2)
    stale = store.index()[NEWS].version
    store.commit(adding(b"c"), {}, 3)
    assert not store.merge(NEWS, stale, kept, b"sum")
    assert store.merge(NEWS, store.index()[NEWS].version, kept, b"sum")
    assert store.index()[NEWS][1:] == (len(left), 6, 3, 3)
    store.commit(adding(b"d"), {}, 4)
    assert store.read([NEWS])[NEWS].parts == [*left, b"d"]


def test_a_drop_needs_the_current_version_and_takes_only_its_own(store):
    store.commit(adding(b"a", b"first"), {}, 1)
    stale = store.index()[NEWS].version
    store.commit(adding(b"b", b"a longer key"), {}, 1)
    store.commit(adding(b"c", b"kept", bucket=SPORT), {}, 1)
    assert not store.drop(NEWS, stale)
    assert store.drop(NEWS, store.index()[NEWS].version)
    assert store.lookup([b"first", b"a longer key", b"kept"]) == {b"kept": b"c"}
    assert (store.domains(), list(store.index()), store.read([NEWS])) == (["sport"], [SPORT], {})


@pytest.mark.parametrize("domain", ["财经 : {x}", "a\nb\0c", "$parts'\"--", "🙂", "12"])
def test_any_domain_name_is_kept(store, domain):
    bucket = Bucket(domain, -5)
    store.commit(adding(b"a", bucket=bucket), {}, 1)
    assert (store.domains(), list(store.index())) == ([domain], [bucket])
    assert store.read([bucket])[bucket].parts == [b"a"]


def test_namespaces_are_apart_even_by_case(opener, namespace):
    opener().commit(adding(b"a", b"k"), {}, 1)
    other = opener("character", namespace.upper())
    assert (other.index(), other.lookup([b"k"])) == ({}, {})


def test_another_analysis_is_refused_by_name_until_a_restart(opener):
    store, early = opener(), opener("character")
    store.commit(adding(b"a", tallies={"x": 1}), {"0": Move(None, "1")}, 1)
    for attempt in (lambda: opener("character"), lambda: early.commit(adding(b"b"), {}, 2)):
        with pytest.raises(StreamtermError, match='analysis = "word", not "character"'):
            attempt()
    store.drop(NEWS, store.index()[NEWS].version)
    store.restart()
    assert (opener("character").tallies(), store.offsets()) == ({}, {"0": "1"})


def test_notes(store):
    store.put_notes("lists", {"a": b"1", "": b"", "c": b"3"})
    store.put_notes("lists", {"c": None})
    assert store.notes("lists") == {"a": b"1", "": b""}
    assert store.notes("lists", ["a", "c"]) == {"a": b"1"}
    assert store.notes("lists", []) == store.notes("other") == {}


def test_the_lease_has_one_holder_until_it_ends(store):
    assert store.lease("a", 60) and store.lease("a", 60)
    assert not store.lease("b", 60) and not store.lease("b", 0)
    store.lease("a", 0)
    assert store.lease("b", 0.05)
    assert eventually(lambda: store.lease("a", 60))
