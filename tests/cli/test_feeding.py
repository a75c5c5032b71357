import gzip
import json

import pytest

from tests.cli.records import note, terms


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def test_run_prints_the_samples_lists_and_leaves_nothing_behind(shell):
    done = shell("run", "--sample")
    assert "fiction" in done.stderr
    for expected in ("transport: rising", "Kestrel Bridge", "农业: top by blend", "青岚大桥"):
        assert expected in done.stdout
    assert not list(shell.folder.iterdir())


def test_run_on_a_file_prints_both_lists_and_keeps_the_counts(quick):
    quick.write("a.jsonl", note(1), note(2))
    top, rising = quick.json("run", "a.jsonl")
    assert (top["kind"], rising["kind"]) == ("top", "rising")
    assert quick.json("top") == [top]


def test_gzip_and_standard_input_are_the_same_documents(shell):
    (shell.folder / "a.jsonl.gz").write_bytes(gzip.compress(lines(note(1), note(2)).encode()))
    done = shell("feed", "a.jsonl.gz")
    assert (done.stdout, done.stderr) == ("", "Counted 2 documents.\n")
    again = shell("feed", "-", stdin=lines(note(2), note(3)))
    assert "Counted 1 document; 1 already counted." in again.stderr
    assert shell.json("top")[0]["documents"] == 3


def test_a_bad_record_is_reported_with_its_line_and_its_neighbours_count(quick):
    quick.write(
        "a.jsonl", note(1), "{oops", {"text": "Where?"}, {"domain": "d", "text": ""}, note(2)
    )
    *rejected, summary = quick("feed", "a.jsonl").stderr.splitlines()
    for line, start in zip(rejected, ["2: not JSON", "3: no domain", "4: no text"], strict=True):
        assert line.startswith(f"Rejected a.jsonl:{start}")
    assert summary == "Counted 2 documents; 3 rejected."
    (status,) = quick.json("status")
    assert (status["documents"], status["rejected"]) == (2, 3)


@pytest.mark.parametrize("command", ["feed", "extract"])
def test_it_fails_if_all_are_rejected_or_if_any_is_under_strict(quick, command):
    quick.write("some.jsonl", note(1), "{oops")
    quick.write("all.jsonl", {"domain": "d", "text": ""})
    quick(command, "some.jsonl")
    assert "--strict" in quick(command, "some.jsonl", "--strict", status=1).stderr
    assert "Every record" in quick(command, "all.jsonl", status=1).stderr


def test_a_missing_file_fails_but_costs_the_others_nothing(quick):
    assert "Cannot read gone.jsonl" in quick.error("feed", "gone.jsonl")
    quick.write("a.jsonl", note(1))
    assert "Counted 1 document" in quick("feed", "gone.jsonl", "a.jsonl", status=1).stderr


def test_the_domain_flag_is_for_documents_that_name_none(quick):
    quick.write("a.jsonl", note(1), {"text": "A cargo ship docks."})
    quick("feed", "a.jsonl", "--domain", "ports")
    assert quick.json("status")[0]["domains"] == {"energy": 1, "ports": 1}


def test_excluded_sources_are_not_counted(quick):
    quick.write("streamterm.toml", 'exclude_sources = ["Spam Wire"]')
    quick.write("a.jsonl", note(1, source="spam wire"), note(2, source="Daily"))
    assert "Counted 1 document; 1 excluded." in quick("feed", "a.jsonl").stderr
    assert quick.json("status")[0]["excluded"] == 1


def test_a_changed_dictionary_is_pointed_out_and_a_new_namespace_follows_it(quick):
    quick.write("a.jsonl", *(note(n, "They pay as you go.") for n in range(4)))
    quick("feed", "a.jsonl")
    quick.write("phrases.txt", "pay as you go")
    quick.write("streamterm.toml", 'dictionary = "phrases.txt"')
    assert "run `streamterm recount`" in quick("feed", "a.jsonl").stderr
    assert "pay as you go" not in terms(quick.json("top")[0])
    assert "dictionary" not in quick("feed", "a.jsonl", "--namespace", "v2").stderr
    assert "pay as you go" in terms(quick.json("top", "--namespace", "v2")[0])


def test_documents_past_the_domain_limit_are_rejected_like_any_other(quick, monkeypatch):
    monkeypatch.setattr("streamterm.counting.committer.MAX_DOMAINS", 2)
    quick.write("a.jsonl", *(note(n, domain=name) for n, name in enumerate("abca")))
    done = quick("feed", "a.jsonl", "--strict", status=1)
    assert "limit of" in done.stderr
    assert "Counted 3 documents; 1 rejected." in done.stderr
    assert quick.json("status")[0]["domains"] == {"a": 2, "b": 1}
    quick.write("b.jsonl", note(9, domain="d"))
    assert "Every record" in quick("feed", "b.jsonl", status=1).stderr


def test_odd_domain_names_work_and_cannot_steer_a_terminal(quick):
    names = ["[red]x[/]", "a\u202eb", "e\u0301 🚢", "../体育/{x}", "%s :smile:"]
    quick.write("a.jsonl", *(note(n, domain=name) for n, name in enumerate(names)))
    quick.write("b.jsonl", note(9, "The wind farm \x1b[2J hums.", title="\x1b]0;x\x07 wind farm"))
    quick("feed", "a.jsonl", "b.jsonl")
    assert [quick.json("top", name)[0]["domain"] for name in names] == names
    for command in (["top"], ["status"], ["explain", "wind farm"]):
        printed = quick(*command).stdout
        assert not set(printed) & set("\x1b\x07\u202e")
        assert all(name.replace("\u202e", r"\u202e") in printed for name in names)
    assert "\x1b" not in quick.error("top", "\x1b[2J")


def test_extract_needs_no_store_or_domain(quick):
    quick.write("a.jsonl", {"id": "p", "text": "The wind farm is new. It is a wind farm."})
    (page,) = quick.json("extract", "a.jsonl", "--method", "flr", "--limit", "1")
    assert page == {
        "id": "p",
        "terms": [{"term": "wind farm", "score": pytest.approx(3.4641, abs=1e-3), "count": 2}],
    }
    assert "wind farm" in quick("extract", "a.jsonl").stdout
    assert [path.name for path in quick.folder.iterdir()] == ["a.jsonl"]


def test_extract_by_characters_from_a_pipe(shell):
    text = "海上风电的成本在下降。我们的海上风电是新的。"
    (page,) = shell.json("extract", "-", "--analysis", "character", "--method", "flr", stdin=text)
    assert terms(page)[0] == "海上风电"


def test_what_is_not_counted_is_said_by_language(quick):
    quick.write("a.jsonl", note(1), {"domain": "ports", "text": "Паром снова опаздывает."})
    said = quick("feed", "a.jsonl", "--languages", "en,zh").stderr
    assert "Counted 1 document; 1 in ru stored but not counted." in said
    (status,) = quick.json("status")
    assert (status["documents"], status["uncounted"]) == (2, {"ru": 1})
    assert "not counted 1 in ru" in quick("status").stdout
