from streamterm import Monitor
from streamterm.counting.rejections import RejectionLog, latest_rejections, note_rejections
from streamterm.maintenance import corrections
from streamterm.models.documents import Rejection
from tests.memory import Memory


def rejections(*reasons):
    return [Rejection(f"t:0:{offset}", reason) for offset, reason in enumerate(reasons)]


def test_the_log_has_a_few_reasons_a_minute_and_counts_the_rest(caplog):
    now = [100.0]
    log = RejectionLog(lambda: now[0])
    log.add(rejections(*(f"time '{n} May' is bad" for n in range(1000)), *"abcdefg"))
    now[0] += 59
    log.flush_if_due()
    assert caplog.messages[:2] == ["Rejected t:0:0: time '0 May' is bad", "Rejected t:0:1000: a"]
    assert len(caplog.messages) == 5
    now[0] += 1
    log.flush_if_due()
    log.add(rejections("a"))
    assert caplog.messages[5].startswith("Rejected 1,002 more")
    assert caplog.messages[6:] == ["Rejected t:0:0: a"]


def test_the_store_has_the_latest_reasons_until_it_is_reset():
    memory = Memory()
    note_rejections(memory.store, rejections(*"abcde"))
    note_rejections(memory.store, rejections("d", "f 1", "f 2"))
    latest = [(one.reason, one.where[-1]) for one in latest_rejections(memory.store)]
    assert latest == [("f 2", "2"), ("d", "0"), ("e", "4"), ("c", "2"), ("b", "1")]
    corrections.reset(memory.view, None)
    assert latest_rejections(memory.store) == []


def test_status_has_the_reasons_without_kafka_too():
    with Monitor() as monitor:
        monitor.add([{"text": "Tugs idle."}, {"text": "Locks open.", "domain": "d"}])
        (latest,) = monitor.status().rejections
    assert latest.reason.startswith("no domain")
