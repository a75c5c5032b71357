"""`forget`, `reset` and `recount` leave the store that would have been."""

from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamterm import Monitor, StreamtermError
from streamterm.counting.committer import Committer
from streamterm.counting.embedded import add_chunks
from streamterm.counting.marks import FORGOTTEN
from streamterm.counting.selection import Selection
from streamterm.maintenance import corrections
from streamterm.maintenance.recount import begin_recount, recount_parts
from streamterm.models.parts import LEDGER
from streamterm.sources.records import to_document
from streamterm.store.protocol import Change
from streamterm.store.snapshot import Snapshot, read_stored
from tests.memory import Memory
from tests.prose import prose

# Each story is like its neighbours in the list, and not like those further away.
SENTENCES = [prose(n, 1) for n in range(30)]
STORIES = [" ".join([SENTENCES[0]] * 3 + SENTENCES[n : n + 12]) for n in range(1, 12, 2)]
RECORDS = st.lists(
    st.fixed_dictionaries(
        {
            "domain": st.sampled_from(["a", "a", "b", ["b", "a"]]),
            "source": st.sampled_from(["one", "two", "three"]),
            "day": st.sampled_from([0, 0, 0.5, 1.5, 2.2, 9]),
            "text": st.tuples(
                st.sampled_from([*STORIES, prose("other"), "Tugs idle."]),
                st.sampled_from(["", "\nSent by the guild."]),
            ).map("".join),
        }
    ),
    min_size=2,
    max_size=14,
).map(lambda records: [record | {"id": str(n)} for n, record in enumerate(records)])


def contents(memory):
    """All that later documents and queries could tell two stores apart by."""
    parts = Snapshot.of(memory.store).parts
    roles = {(s.document.id, s.domain): s.role for p in parts for s in read_stored(memory.store, p)}
    counts = {domain: memory.counts("terms", domain) for domain in memory.store.domains()}
    overall = memory.rising_lists("*", window=timedelta(days=30))[0].documents
    return roles, counts, overall, dict(memory.store._run("SELECT * FROM $fingerprints"))


@settings(max_examples=80)
@given(RECORDS, st.sets(st.integers(0, 13).map(str), min_size=1, max_size=3), st.booleans())
def test_after_forget_the_store_is_one_that_never_had_the_documents(records, ids, merged):
    memory = Memory().add(*records[:5]).add(*records[5:])
    if merged:
        memory.tend()
    kept = [record for record in records if record["id"] not in ids]
    assert sum(memory.forget(id=one) for one in ids) == len(records) - len(kept)
    never = contents(Memory().add(*kept))
    assert contents(memory) == never
    assert contents(memory.add(*records)) == never


@settings(max_examples=30)
@given(st.lists(st.tuples(*[st.sampled_from("ab")] * 3), min_size=2, max_size=8))
def test_that_holds_where_documents_share_ids_and_links(choices):
    records = [
        {"id": id, "url": f"https://{host}.example/{n if path == 'a' else ''}", "text": prose(n)}
        for n, (id, host, path) in enumerate(choices)
    ]
    kept = [record for record in records if "//b" in record["url"]]
    memory = Memory().add(*records)
    assert memory.forget(source="a.example") == len(records) - len(kept)
    assert contents(memory) == contents(Memory().add(*kept))


@settings(max_examples=40)
@given(RECORDS)
def test_after_reset_the_other_domain_is_as_if_it_had_been_alone(records):
    memory = Memory().add(*records)
    corrections.reset(memory.view, "b")
    alone = Memory().add(
        *(record | {"domain": "a"} for record in records if "a" in record["domain"])
    )
    assert contents(memory)[:3] == contents(alone)[:3]


def damage_ledgers(memory, domain):
    for part in Snapshot.of(memory.store).parts:
        if part.domain == domain:
            change = Change(memory.store.head().epoch, [(part, {LEDGER: b"junk"})], [part])
            assert memory.store.commit(change) == "committed"


@settings(max_examples=8)
@given(RECORDS)
def test_reset_leaves_the_same_if_the_domains_ledgers_are_damaged(records):
    sound, damaged = Memory().add(*records), Memory().add(*records)
    damage_ledgers(damaged, "b")
    for memory in (sound, damaged):
        corrections.reset(memory.view, "b")
    assert contents(damaged) == contents(sound)
    assert contents(damaged.add(*records)) == contents(sound.add(*records))


def test_what_goes_with_a_forgotten_document_of_a_damaged_part_can_be_fed_again():
    records = [{"id": str(n), "text": prose(n)} for n in range(3)]
    memory = Memory().add(*records)
    damage_ledgers(memory, "news")
    memory.forget(id="0")
    assert contents(memory.add(*records)) == contents(Memory().add(*records[1:]))


def test_ids_keep_their_topics_when_a_part_is_rebuilt():
    memory, fields = Memory(), {"id": 1, "domain": "d", "title": "Report", "time": "2024-05-01"}
    documents = [
        to_document(fields | {"text": text, "lang": "en"}, memory.settings).model_copy(
            update={"id_scope": topic}
        )
        for topic, text in [(None, "Tugs idle."), ("b", "Tugs idle."), ("c", "Locks open.")]
    ]
    memory.add(fields | {"id": 2})
    assert add_chunks([documents], Committer(memory.store, memory.settings))["documents"] == 3
    memory.tend().forget(id="2")
    (part,) = Snapshot.of(memory.store).parts
    assert [one.document for one in read_stored(memory.store, part)] == documents


def note(name, **fields):
    url = f"https://www.{name}.example/{fields.get('id', 1)}"
    return {"domain": "d", "id": 1, "url": url, "text": prose(url), "time": "2024-05-01"} | fields


def test_documents_are_chosen_by_all_that_is_given():
    with Monitor() as monitor:
        monitor.add([note("a"), note("a", id=2), note("b"), note("c", source="Spam Wire")])
        assert monitor.forget(source="b.example", id="2") == 0
        assert monitor.forget(id="1", confirm=lambda number: number != 3) == 0
        assert monitor.forget(source="A.example", id="1") == 1
        assert monitor.forget(source="spam wire") == 1
        assert monitor.forget(url="http://b.example/1") == 1
        assert [match.url for match in monitor.search("the")] == [note("a", id=2)["url"]]
        with pytest.raises(ValueError, match="source, url or id"):
            monitor.forget()


def test_a_forgotten_document_stays_out_until_it_is_let_in():
    spam = note("spam")
    again = [
        spam,
        spam | {"url": f"{spam['url']}?utm_source=x", "id": 9},
        spam | {"text": f"{spam['text']} Edited.", "domain": "e"},
        spam | {"text": f"{spam['text']} Edited.", "url": f"{spam['url']}-b", "title": "New"},
    ]
    with Monitor() as monitor:
        monitor.add([spam])
        monitor.forget(source="spam.example")
        assert monitor.add([*again, note("spam", id=2)]) == {"forgotten": 4, "documents": 1}
        assert monitor.unforget(url=spam["url"]) == 1
        assert monitor.add([spam]) == {"documents": 1}


@pytest.mark.parametrize(
    ("stored", "pasted", "found"),
    [
        (["/港?utm_source=rss#top"], " news.example/%E6%B8%AF?fbclid=1#comments ", 1),
        (["/a?id=1&utm_source=rss", "/a?id=2"], "http://www.news.example/a?gclid=1&id=1", 1),
        (["/a?cid=rss"], "https://news.example/a", 1),
        (["/a", "/a?eid=2"], "https://news.example/a", 1),
        (["/a?eid=1", "/a?eid=2"], "https://news.example/a", 0),
        (["/a?eid=1"], "https://news.example/a?eid=2", 0),
        (["/a#1", "/a#2"], "https://news.example/a#1", 1),
        (["/a#1", "/a#2"], "https://news.example/a#3", 0),
        (["/a#1", "/a#2"], "https://news.example/a", 2),
    ],
)
def test_a_pasted_link_finds_its_document_and_then_no_other(stored, pasted, found):
    memory = Memory().add(*({"url": f"https://news.example{e}", "text": prose(e)} for e in stored))
    assert [memory.forget(url=pasted), memory.forget(url=pasted)] == [found, 0]
    assert corrections.unforget(memory.view, None, Selection(urls=[pasted])) == found


def test_letting_one_in_keeps_out_the_edits_of_another_with_its_id():
    first, second = (note("a", url=f"https://a.example/{n}", text=prose(n)) for n in range(2))
    with Monitor() as monitor:
        monitor.add([first, second])
        monitor.forget(id="1")
        monitor.unforget(url=first["url"])
        edit = second | {"url": "https://a.example/moved", "text": f"{prose(1)} More."}
        assert monitor.add([first, edit]) == {"documents": 1, "forgotten": 1}


def test_a_forgotten_file_stays_out_when_it_is_edited(shell):
    (path := shell.folder / "quillick.txt").write_text(prose(1))
    shell("feed", path.name, "--domain", "d")
    shell("forget", "--id", shell.json("search", "the")[0]["id"], "--yes")
    path.write_text(f"{prose(1)} More.")
    assert "1 forgotten" in shell("feed", path.name, "--domain", "d").stderr


def test_a_mark_has_no_word_of_its_document():
    fields = dict.fromkeys(["id", "title", "text", "source"], "quillick")
    memory = Memory().add(fields | {"url": "https://quillick.example/quillick"})
    assert memory.forget(id="quillick") == 1
    marks = repr(memory.store.notes(FORGOTTEN))
    assert "quillick" not in marks and b"quillick".hex() not in marks


def test_nothing_of_a_forgotten_document_is_left_in_the_file(tmp_path):
    days = [note("a", id=n, time=f"2024-05-{1 + n // 4:02}") for n in range(40)]
    secret = [note("b", id=n, title="Quillick leak", time="2024-05-10") for n in range(8)]
    with Monitor(timezone="UTC") as monitor:
        monitor.add(days + secret)
        assert "Quillick" in monitor.rising(at=date(2024, 5, 10))[0].model_dump_json()
        monitor.forget(source="b.example")
        assert "Quillick" not in monitor.rising(at=date(2024, 5, 10))[0].model_dump_json()
    assert b"Quillick" not in (tmp_path / "streamterm.db").read_bytes()


def test_recount_applies_new_settings_and_keeps_each_part_s_age(tmp_path):
    (words := tmp_path / "words.txt").write_text("Up and Away\n")
    records = [
        note("a", text="They sang Up and Away."),
        note("b", text="港口的货轮。"),
        note("spam"),
    ]
    with Monitor() as monitor:
        monitor.add(records)
        ages = {part.written_at for part in monitor.store().index()}
    new = {"dictionary": words, "analysis": "character", "exclude_sources": ["spam.example"]}
    with Monitor(**new) as monitor, Monitor(**new, namespace="fresh") as fresh:
        with pytest.raises(StreamtermError, match="streamterm recount"):
            monitor.add(records)
        assert monitor.recount() == 2
        fresh.add(records)
        assert monitor.counts("d") == fresh.counts("d")
        assert "Up and Away" in [entry.term for entry in monitor.top()[0].terms]
        assert {part.written_at for part in monitor.store().index()} == ages


def test_a_running_counter_follows_a_recount_which_a_scorer_finishes(tmp_path):
    (words := tmp_path / "words.txt").write_text("Up and Away\n")
    memory = Memory().add("They sang Up and Away.")
    running = Committer(memory.store, memory.settings)
    running.refresh()
    begin_recount(memory.store, Memory(dictionary=words).settings)
    late = {"domain": "news", "text": "Up and Away, again.", "time": "2024-04-01"}
    add_chunks([[to_document(late, memory.settings)]], running)
    assert memory.tend().top()["Up and Away"].count == 2


def test_a_recount_passes_over_a_part_that_changes_under_it(monkeypatch):
    memory = Memory().add("harbor", day=0).add("cargo", day=1).add("canal", day=2)
    store, commit = memory.store, memory.store.commit
    begin_recount(store, memory.settings)
    (epoch, rules), parts = store.rules(), store.index()
    changed = parts[1]._replace(written_at=1.0)

    def change_one_first(change):
        monkeypatch.undo()
        commit(Change(epoch, [(changed, {})], [parts[1]]))
        return commit(change)

    monkeypatch.setattr(store, "commit", change_one_first)
    recount_parts(store, epoch, rules, parts, lambda: None)
    assert [part for part in store.index() if part.generation < rules.generation] == [changed]
    assert set(memory.top()) == {"harbor", "cargo", "canal"}


def test_the_command_says_how_many_and_asks(shell):
    shell.write("news.jsonl", note("a"), note("a", id=2), note("b"))
    shell("feed", "news.jsonl")
    refused = shell("forget", "--source", "a.example", stdin="n\n", status=1).stderr
    assert "Found 2 documents" in refused and "Nothing was forgotten" in refused
    assert "Forgot 2 documents" in shell("forget", "--source", "a.example", stdin="y\n").stderr
    assert "2 forgotten" in shell("feed", "news.jsonl").stderr
    assert shell.json("top")[0]["documents"] == 1
    assert "2 documents may be fed" in shell("forget", "--undo", "--source", "a.example").stderr
    assert "Counted 2 documents" in shell("feed", "news.jsonl").stderr
