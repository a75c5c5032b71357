from tests.sources.samples import CHINESE, ENGLISH, item, rss


def test_sources_count_through_kafka_as_they_do_embedded(shell, kafka_server, namespace, site):
    site.pages["/feed"] = rss(item("Barges carry gravel"))
    files = {
        "jan/export.csv": f"id,稿件,日期\n1,{CHINESE},2022年3月14日\n".encode("gb18030"),
        "feb/export.csv": f"id;稿件\n1;{ENGLISH}\n".encode("utf-16"),
        "notes/a.txt": b"The wind farm feeds the grid.",
    }
    for name, content in files.items():
        (shell.folder / name).parent.mkdir()
        (shell.folder / name).write_bytes(content)
    shell.env["STREAMTERM_FIELDS"] = '{"text": "稿件"}'
    sources = ("jan", "feb", "jan", "notes", f"{site.url}/feed", "--domain", "d")

    def counted():
        [status] = shell.json("status")
        assert (status["documents"], status["duplicates"], status["rejected"]) == (4, 1, 0)
        return status["undated"], shell.json("counts", "d", "--window", "all")

    shell("feed", *sources)
    embedded = counted()
    shell.env["STREAMTERM_KAFKA"] = kafka_server.address
    shell.env["STREAMTERM_NAMESPACE"] = namespace
    shell.env["STREAMTERM_STORE"] = "sqlite:///through-kafka.db"
    shell("feed", *sources)
    shell("consume", "--drain")
    assert counted() == embedded
