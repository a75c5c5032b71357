"""What every store must do."""

from contextlib import suppress
from dataclasses import replace
from itertools import count

import fakeredis
import pytest

from streamterm.errors import Unavailable
from streamterm.models.parts import Part, State
from streamterm.models.rules import Removal, Rules
from streamterm.store.protocol import Change, Move, Outcome
from streamterm.store.redis import RedisStore
from streamterm.store.redis_clients import connect
from streamterm.store.sqlite import SqliteStore
from tests.faults.world import full_after
from tests.servers import eventually


@pytest.fixture(params=["sqlite", "fakeredis", "redis", "old_redis", "valkey"])
def opener(request, tmp_path, namespace):
    server = fakeredis.FakeServer()

    def open_one(name=namespace):
        if request.param == "sqlite":
            return SqliteStore(tmp_path / "s.db", name, create=True)
        if request.param == "fakeredis":
            return RedisStore(fakeredis.FakeRedis(server=server), "Redis", name)
        return RedisStore(
            *connect(request.getfixturevalue(f"{request.param}_server").address), name
        )

    return open_one


@pytest.fixture
def store(opener):
    return opener()


def part(id, domain="news", **fields):
    plain = Part(id, domain, 480_000, 0, ("one", "two"), 2, 2, 1, 5, 6, 70, 10.5, 2**64 - 1, 0)
    return plain._replace(**fields)


def adding(id, *keys, domain="news", **rest):
    blobs = {"one": f"{id}1".encode(), "two": b"\0\xff"}
    return Change("", [(part(id, domain), blobs)], claimed=dict.fromkeys(keys, id.encode()), **rest)


def state(store):
    blobs = store.read([f"{id}:{name}" for id in "ab" for name in ("one", "two")])
    return store.index(), blobs, store.offsets(), store.tallies(), store.head(), store.domains()


def test_commits_add_parts_and_add_up(store):
    assert store.commit(adding("a", b"k", tallies={"x": 1}, arrivals=7)) == Outcome.COMMITTED
    first = store.head()
    store.commit(adding("b", tallies={"x": 2}, moves={"0": Move(None, "7")}, arrivals=5))
    assert sorted(store.index()) == [part("a"), part("b")]
    assert store.head().revision != first.revision and store.head().arrivals == 7
    assert store.read(["a:one", "b:two", "c:one"]) == {"a:one": b"a1", "b:two": b"\0\xff"}
    assert (store.tallies(), store.offsets()) == ({"x": 3}, {"0": "7"})
    assert store.lookup([b"k", b"other"]) == {b"k": b"a"}


def test_round_numbers_stay_whole(store):
    store.commit(adding("a", tallies={"x": 10**8}, arrivals=10**9))
    assert (store.tallies(), store.head().arrivals) == ({"x": 10**8}, 10**9)


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"moves": {"0": Move(None, "9")}}, Outcome.OFFSETS_DIFFER),
        ({"moves": {"0": Move("6", "9")}}, Outcome.OFFSETS_DIFFER),
        ({"moves": {"0": Move("7", "9"), "1": Move("1", "2")}}, Outcome.OFFSETS_DIFFER),
        ({"claimed": {b"new": b"", b"k": b""}}, Outcome.FINGERPRINTS_DIFFER),
        ({"present": [b"k", b"gone"]}, Outcome.FINGERPRINTS_DIFFER),
        ({"epoch": "another"}, Outcome.EPOCH_DIFFERS),
        ({"removed": [part("a"), part("gone")]}, Outcome.PARTS_DIFFER),
        ({"removed": [part("a", state=1)], "released": [b"k"]}, Outcome.PARTS_DIFFER),
    ],
)
def test_a_refused_commit_writes_nothing(store, fields, outcome):
    store.commit(adding("a", b"k", moves={"0": Move(None, "7")}))
    before = state(store)
    assert store.commit(replace(adding("b", b"new", tallies={"x": 1}), **fields)) == outcome
    assert state(store) == before
    assert store.lookup([b"new", b"k"]) == {b"k": b"a"}


@pytest.mark.parametrize("opener", ["redis", "old_redis", "valkey"], indirect=True)
def test_a_commit_that_redis_refuses_at_any_write_leaves_nothing(store):
    store.commit(adding("a", b"k", b"old", tallies={"x": 1}, moves={"0": Move(None, "7")}))
    many = [number.to_bytes(8) for number in range(2100)]  # more than one command takes
    change = adding("b", *many, domain="sport", removed=[part("a")], arrivals=9)
    change = replace(change, overwritten={b"k": b"b"}, released=[b"old", b"k"])
    change = replace(change, tallies={"x": 2, "y": 1}, moves={"0": Move("7", "9")})
    keys = [b"k", b"old", *many]
    before = state(store), store.lookup(keys)
    for writes in count():
        with suppress(Unavailable), full_after(store, writes):
            store.commit(change)
            break
        assert (state(store), store.lookup(keys)) == before
    assert writes == 9 and store.lookup(keys) == dict.fromkeys([b"k", *many], b"b")
    assert (store.index(), store.domains()) == ([part("b", "sport")], ["sport"])
    assert (store.tallies(), store.offsets()) == ({"x": 3, "y": 1}, {"0": "9"})


def test_a_batch_of_duplicates_moves_offsets_and_changes_no_part(store):
    store.commit(adding("a", b"k"))
    head, huge = store.head(), str(2**62 + 1)
    change = Change("", present=[b"k"], moves={"0": Move(None, huge)})
    assert store.commit(change) == Outcome.COMMITTED
    assert (store.offsets(), store.head()) == ({"0": huge}, head)


def test_more_fingerprints_than_lua_can_unpack(store):
    keys = [number.to_bytes(8) for number in range(8100)]
    store.commit(adding("a", *keys))
    assert len(store.lookup(keys)) == len(keys)
    assert store.commit(Change("", removed=[part("a")], released=keys)) == Outcome.COMMITTED
    assert store.lookup(keys) == {}


def test_a_part_that_goes_takes_its_blobs_and_perhaps_its_domain(store):
    store.commit(adding("a", b"first", b"moved"))
    store.commit(adding("b", b"kept", domain="sport"))
    store.commit(Change("", removed=[part("a")], released=[b"first"], overwritten={b"moved": b"b"}))
    assert store.lookup([b"first", b"moved", b"kept"]) == {b"moved": b"b", b"kept": b"b"}
    assert (store.domains(), store.read(["a:one", "a:two"])) == (["sport"], {})


def test_a_part_that_keeps_its_id_keeps_the_blobs_that_it_still_names(store):
    store.commit(adding("a"))
    pruned, summary = part("a", blobs=("one",)), part("s", "*", state=State.SUMMARY, blobs=())
    store.commit(Change("", [(pruned, {}), (summary, {})], [part("a")]))
    assert (sorted(store.index()), store.domains()) == ([pruned, summary], ["news"])
    assert store.read(["a:one", "a:two"]) == {"a:one": b"a1"}


def test_a_fence_refuses_whatever_was_planned_before_it(store):
    rules = Rules("word", "rjieba", ("wind farm",), removal=Removal(unsettled=(b"\0",)))
    epoch = store.fence("", rules)
    assert store.rules() == (epoch, rules) and store.head().epoch == epoch
    assert store.fence("", Rules()) is None and not store.clear("")
    assert store.commit(adding("a")) == Outcome.EPOCH_DIFFERS
    assert store.commit(replace(adding("a"), epoch=epoch)) == Outcome.COMMITTED


def test_clearing_leaves_only_offsets_and_notes(store):
    store.commit(adding("a", b"k", tallies={"x": 1}, moves={"0": Move(None, "1")}))
    store.put_notes("lists", {"a": b"1"})
    revision = store.head().revision
    assert store.clear("")
    assert state(store)[:4] == ([], {}, {"0": "1"}, {}) and store.head().revision != revision
    assert (store.domains(), store.lookup([b"k"]), store.notes("lists")) == ([], {}, {"a": b"1"})


@pytest.mark.parametrize("domain", ["财经 : {x}", "a\nb\0c", "$parts'\"--", "🙂", "12"])
def test_any_domain_name_is_kept(store, domain):
    store.commit(adding("a", domain=domain))
    assert (store.domains(), store.index()) == ([domain], [part("a", domain)])


def test_namespaces_are_apart_even_by_case(opener, namespace):
    opener().commit(adding("a", b"k"))
    other = opener(namespace.upper())
    assert (other.index(), other.lookup([b"k"])) == ([], {})


def test_notes(store):
    store.put_notes("lists", {"a": b"1", "": b"", "c": b"3"})
    store.put_notes("lists", {"c": None})
    assert store.notes("lists") == {"a": b"1", "": b""}
    assert store.notes("lists", ["a", "c"]) == {"a": b"1"}
    assert store.notes("lists", []) == store.notes("other") == {}
    assert store.note_kinds() == ["lists"]


def test_a_lease_has_one_holder_until_it_ends(store):
    assert store.lease("x", "a", 60) and store.lease("x", "a", 60) and store.lease("y", "b", 60)
    assert not store.lease("x", "b", 60) and not store.lease("x", "b", 0)
    store.lease("x", "a", 0)
    assert store.lease("x", "b", 0.05)
    assert eventually(lambda: store.lease("x", "a", 60))
